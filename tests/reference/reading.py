"""What reading a text file must give, with the whole file in memory."""


def read_plain(data, encoding="utf-8"):
    return data.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n")


def lines_of(text):
    return text.removesuffix("\n").split("\n") if text else []
