"""The built-in English stop list.

It holds function words only. Negations (no, not, never, without, can't…) stay in the text, because
"not good" and "good" must differ.
"""

_ARTICLES_AND_DETERMINERS = (
    "a an the this that these those each every either any some such both all"
)
_PRONOUNS = """
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what whoever whatever whichever
"""
_AUXILIARIES = """
    am is are was were be been being have has had having do does did doing
    will would shall should can could may might must
"""
_PREPOSITIONS = """
    about above across after along among around as at before behind below beside between by
    during for from in into of on onto since through throughout to toward towards until upon
    via with within
"""
_CONJUNCTIONS = "and or but if because although though while whereas whether than so then"
_ADVERBS = "here there when where why how also thus hence therefore thereby moreover just"
_CLITICS = "s ll ve re"  # what an apostrophe splits off

ENGLISH_STOP_WORDS = frozenset(
    f"{_ARTICLES_AND_DETERMINERS} {_PRONOUNS} {_AUXILIARIES} {_PREPOSITIONS} {_CONJUNCTIONS} "
    f"{_ADVERBS} {_CLITICS}".split()
)
