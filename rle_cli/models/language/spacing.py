"""Whether a space stands between a prompt and an answer that the user gave."""

import regex

# A prompt's end after which text goes on with no space.
_OPEN_END = regex.compile(
    r"""(?:
        \A | \s
        | [\p{Open_Punctuation}\p{Initial_Punctuation}\p{Currency_Symbol}¿¡/\#@_]
        | (?:\A|[\s(\[{:=]) ["'`]+                  # a straight quote that opens
        | \w-                                       # half a compound
        | <[^<>\s]+>                                # a tag, or a chat format's marker
        | [\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]  # scripts without spaces
        | [\u3000-\u303f\u30fc\uff00-\uffef]        # and their punctuation
    )\Z""",
    regex.VERBOSE | regex.REVERSE,
)
# An answer's start that clings to what stands before it.
_CLINGING_START = regex.compile(
    r"""\s
    | [,;:!?%…\p{Close_Punctuation}\p{Final_Punctuation}\u3001\u3002\uff01\uff0c\uff1a\uff1b\uff1f]
    | \.(?!\w)                                      # but not .5 or .NET
    | '(?:s|t|d|m|re|ve|ll)\b""",
    regex.VERBOSE,
)
_END_LENGTH = 64  # characters of the prompt that are looked at; more than any marker has


def needs_space(prompt: str, answer: str) -> bool:
    """Whether a writer would put a space between the two, as in "lives in" and "Oslo" but not "$" and "40"."""
    return not _OPEN_END.search(prompt[-_END_LENGTH:]) and not _CLINGING_START.match(answer)
