import pytest
import torch

from subword.errors import DeviceError, SettingError
from subword.skipgram import load_data_ptb
from subword.torch.devices import current_shard, resolve_device


@pytest.fixture
def cards(monkeypatch):
    def pretend(count, *, is_built=True):
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: is_built)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: count > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(torch.cuda, "current_device", lambda: count - 1)

    return pretend


def test_names_and_devices_resolve(cards):
    cards(2)
    asked = ["cpu", torch.device("cpu"), "cuda", "cuda:0"]
    assert [str(resolve_device(each)) for each in asked] == ["cpu", "cpu", "cuda:1", "cuda:0"]


@pytest.mark.parametrize(
    ("count", "is_built", "message"),
    [(0, False, "install a CUDA build"), (0, True, "check the driver"), (2, True, "to cuda:1")],
)
def test_an_absent_card_is_one_line_before_any_work(cards, tmp_path, count, is_built, message):
    cards(count, is_built=is_built)
    with pytest.raises(DeviceError, match=f"^.*{message}.*$"):
        load_data_ptb(512, 5, 5, root=tmp_path, device="cuda:2")


@pytest.mark.parametrize("name", ["gpu", "meta", "", "cuda:x"])
def test_an_unknown_device_lists_the_known_ones(name):
    with pytest.raises(SettingError, match="'cpu', 'cuda' or 'cuda:N'"):
        resolve_device(name)


def test_a_number_is_not_a_device():
    with pytest.raises(TypeError, match="not int"):
        resolve_device(0)


def test_torchrun_is_heard_before_the_process_group_exists(monkeypatch):
    assert current_shard() == (0, 1)
    monkeypatch.setenv("RANK", "2")
    monkeypatch.setenv("WORLD_SIZE", "4")
    assert current_shard() == (2, 4)
