"""What loading works out from a vocabulary."""


def counts_up(ids):
    return all(type(id) is int and id == place for place, id in enumerate(ids.values()))


def number_tokens(tokens):
    def is_text(token):
        return isinstance(token, str) and not any("\ud800" <= each <= "\udfff" for each in token)

    ids = {token: id for id, token in enumerate(tokens)}
    return ids, all(token is None or is_text(token) for token in tokens)
