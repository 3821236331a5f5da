import os

from hypothesis import HealthCheck, settings

# The tests share out the cores by process, and PyTorch's idle threads would spin on them.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Seeded and without deadlines, so that a run depends on neither luck nor the machine's load.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("SUBWORD_TEST_EXAMPLES", "100")),
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
