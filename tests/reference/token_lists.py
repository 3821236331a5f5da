"""What loading works out from a vocabulary."""


def number_tokens(tokens):
    def is_text(token):
        return isinstance(token, str) and not any("\ud800" <= each <= "\udfff" for each in token)

    ids = {token: id for id, token in enumerate(tokens)}
    return ids, all(token is None or is_text(token) for token in tokens)
