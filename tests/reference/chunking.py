"""Chunks, the plain way: the twin of `tok.chunk`. It tries every place, so it gives the same
chunks wherever a longer slice never has fewer tokens."""

import regex

CODE_POINT, CHARACTER, PUNCTUATION, WORD, DOUBTFUL, SENTENCE, LINE, PARAGRAPH = range(8)

_STOP, _QUOTE = "[.!?…։؟۔।॥။።។。！？．｡]", "[\"')\\]»«’”」』）】》]"
_BREAK = "[\n-\r\x85\u2028\u2029]"
_JOINS = r"[\p{M}\u0e33\u0eb3\u200c\u200d\u1160-\u11ff\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]"


def ranks(text):
    """For each place between two characters, how good it is for a cut."""
    found = [CHARACTER] * (len(text) + 1)

    def rank(start, end, value):
        found[start : end + 1] = [value] * (end + 1 - start)

    for run in regex.finditer(r"[\p{P}!-/:-@\[-`{-~]+", text):
        found[run.end()] = PUNCTUATION
    for gap in regex.finditer(r"\s+", text):
        rank(*gap.span(), WORD)
    for stop in regex.finditer(rf"({_STOP}){_QUOTE}*(\s*)", text):
        before, after = text[: stop.start()], text[stop.end() :]
        if stop[2] or (stop[1] >= "\u3000" and not regex.match(_STOP, after)):
            is_title = stop[1] == "." and regex.search(r"(?<!\p{L})\p{Lu}\p{L}{0,2}\Z", before)
            rank(*stop.span(2), DOUBTFUL if is_title or after[:1].islower() else SENTENCE)
    line_start = 0
    for gap in regex.finditer(rf"\s*{_BREAK}", text):
        before, after = text[line_start : gap.start()], text[gap.end() :]
        is_full = 50 <= len(before) <= 100 and not regex.match(r"\s", after)
        is_wrapped = regex.search(r"[\p{L},]\Z", before) and (after[:1].islower() or is_full)
        is_blank = regex.search(rf"[\f\u2029]|(?>\r\n|{_BREAK})\s*{_BREAK}", gap[0])
        rank(*gap.span(), PARAGRAPH if is_blank else DOUBTFUL if is_wrapped else LINE)
        line_start = gap.end()
    for inside in regex.finditer(rf"(?<=\r)\n|{_JOINS}|(?<=\u200d)\S", text):
        found[inside.start()] = CODE_POINT
    for flag in regex.finditer(r"\p{Regional_Indicator}{2}", text):
        found[flag.start() + 1] = CODE_POINT
    return found


def spans(tok, text, max_tokens, overlap=0):
    def count(start, end):
        return len(tok.encode(text[start:end]))

    def is_space(place):
        return bool(regex.match(r"\s", text[place]))

    def next_start(start, end):
        words = regex.sub(r"\s+\Z", "", text[:end])
        least = CHARACTER if regex.search(r"\S{32}\Z", words) else WORD
        places = (p for p in range(start + 1, len(words)) if rank[p] >= least and not is_space(p))
        return next((p for p in places if count(p, end) <= overlap), end) if overlap else end

    rank, found, start, done = ranks(text), [], 0, 0
    while done < len(text):
        fitting = [end for end in range(done + 1, len(text) + 1) if count(start, end) <= max_tokens]
        worded = [end for end in fitting if not all(map(is_space, range(done, end)))]
        if len(text) in fitting:
            end = len(text)
        elif worded:
            end = max(worded, key=lambda end: (rank[end], end))
        elif start < done:
            start = done
            continue
        else:
            end = max(fitting)
        found.append((start, end))
        start, done = next_start(start, end), end
    return found
