"""Every constant that changes what a model learns, with its reason.

The values come from cross-validation on the training parts of the benchmark's sets, and
`python -m benchmarks DATA ablation` shows what each trick gains. What counts as one text is defined
in `similarity/repeats.py`. Sizes of samples and grids that only trade precision for time stand
beside their code.
"""

# ---- Features. A share is a block's part of a row's squared length.

# Pairs of words catch negation and phrases, and longer runs add only size.
WORD_NGRAMS = (1, 2)
# A question mark, or where a word stands in the text, often tells the class.
PUNCTUATION = True
# Characters see through spelling and inflection, and serve scripts that have no spaces.
CHARACTER_NGRAMS = (1, 4)
WORD_SHARE = 0.5
# The usual idf makes too much of rare terms, once the guide has favoured the telling ones.
IDF = "root"
# Among many long texts the shorter character n-grams take half the memory and add no accuracy.
LONG_TEXT_WORDS, MANY_WORDS = 30, 500_000
LONG_CHARACTER_NGRAMS, LONG_WORD_SHARE = (4, 4), 0.65
# A column's share is its relative length to this power, or a short one would have larger values.
SHORT_COLUMN_POWER = 0.75
# A category or a number is one or two features, so it needs less than a text's many to be heard.
CELL_SHARE = 0.25
# A number is a broken line through this many quantiles. With twice as many values, each is a knot.
NUMBER_KNOTS = 8
# The knots stop short of the ends, which would give away one row's extreme value.
NUMBER_TAIL = 0.01
# Ratings and prices follow a text's length, which rows of unit length lose.
LENGTH_SHARE = 0.5

# ---- What is kept of one text

# What one row holds says little of others, so a category or a digest needs this many.
FEWEST_ROWS = 2
# With fewer rows than these, in all or for each output, even the words of one row add accuracy.
ENOUGH_ROWS, ENOUGH_ROWS_PER_OUTPUT = 15_000, 100
# A text that comes this often is a standard message, whose codes are nobody's secret.
STANDARD_MESSAGE_ROWS = 5

# ---- Solving

# The duality gap to stop at. Accuracy stays put below the first, and calibration below the second.
TOLERANCE, HELD_OUT_TOLERANCE = 0.02, 0.15
# The guide is what the labels say of each term alone. Its share of the regularisation lets telling
# terms grow, and a blend of it added to the weights steadies them (Wang and Manning, 2012).
CLASS_GUIDE_SHARE, CLASS_BLEND = 0.6, 0.35
NUMBER_GUIDE_SHARE, NUMBER_BLEND = 0.45, 0.25
# Texts' worth of doubt in a term's effect, so that one or two of them cannot make it large.
PSEUDO_TEXTS = 2
# What C=1 stands for in ridge regression, which overfits sooner than the hinge does.
NUMBER_COST = 0.6
# The blend is scaled on about this many texts, which fixes a spread to within 2%.
BLEND_SAMPLE = 1500

# ---- Many classes

# A block with more weights than this rounds them to a byte. The weights of a term that one text
# holds get up to this many levels, and more as the root of df, so all terms add a like error.
MOST_EXACT_WEIGHTS, LEVELS_OF_ONE_TEXT = 2**19, 4
# Above many outputs, or above a few with this many weights, each is trained on the rows near it.
MANY_OUTPUTS, FEW_OUTPUTS, MOST_DENSE_WEIGHTS = 128, 16, 2**26
# Then the smallest weights are dropped: so much of their sum of squares.
NEGLIGIBLE_WEIGHT = 0.004
# Near classes differ in details that naive Bayes makes little of, and that need a larger C.
MANY_CLASSES_GUIDE_SHARE, MANY_CLASSES_COST = 0.15, 3
# A row is near this many classes for each label that it has. More only cost time.
NEAR_CLASSES, MOST_NEAR_CLASSES = 16, 48
# Rows from anywhere hold down the weights of common terms: so many, or this share of few rows.
FAR_ROWS, MOST_FAR_SHARE = 300, 0.15
# The fixed score of a text with nothing of a class in it: just past the hinge.
FAR_SCORE = -1.05
# A class's typical text needs no more rows, nor the terms that more classes share.
ROWS_PER_CENTRE, MOST_CLASSES_PER_TERM = 200, 50
# That text is only partly normalised, since a large and varied class also attracts more rows.
CENTRE_NORM_POWER = 0.5
# Weights are halved while that costs under this share of held-out rows, given enough to tell.
MOST_ROWS_LOST, ROWS_TO_THIN_BY = 0.001, 500

# ---- Calibration

# Fifths of the texts are held out in turn until there are about this many: for a curve, for the
# tails of a number's errors, and of a rare class for its threshold.
HELD_OUT_TEXTS, HELD_OUT_NUMBERS, HELD_OUT_POSITIVES = 600, 1200, 300
# With many outputs a text gives as many scores, and each fold takes long, so fewer are enough.
HELD_OUT_OF_MANY = 100
# One in this many of the texts that recur is held out row by row, and the others whole. With more
# of the first kind, the model would be too sure of new texts.
REPEAT_EVERY = 3
# A text that is held out whole counts for at most this many rows, since it is new only once.
NEW_TEXT_ROWS = 3
# Scoring more rows of a fold than this, or more of a rare class, no longer moves anything.
MOST_HELD_OUT, MOST_HELD_OUT_POSITIVES = 5000, 1000
# Until held-out rows show otherwise, a unit of score is this many units of log-odds.
USUAL_SLOPE = 3
# With no signal the best slope is zero, but a curve must rise for a threshold to be one score.
LEAST_SLOPE = 0.01
# How firmly the slope, its bends and the odds stay at their usual values. One is worth about twenty
# texts.
SLOPE_PRIOR, BEND_PRIOR, ODDS_PRIOR = 0.1, 0.2, 1
# Larger classes may be favoured by at most this much, which a clear text's margin of two outweighs.
# That takes sizes whose logarithms differ by the second, and classes below the third share count as
# about equally small.
MOST_SIZE_SHIFT, UNEVEN_SIZES, SMALL_SHARE = 1.8, 0.5, 0.1
# A few known words in another language must not decide. So a text of which half is unknown is
# trusted only this far, until held-out rows outweigh that belief.
HALF_KNOWN_TRUST, TRUST_PRIOR = 0.5, 50
# Calibration has seen no text that says less than its shortest hundredth, such as "the" alone.
SHORT_TEXTS, MOST_INFORMATION_NEEDED = 0.01, 10
# Added to the score of a class that no row was left to teach, so that it is never predicted.
NO_ROWS_SHIFT = -3.0
# How firmly a set's confidence stays the product of its labels' chances, as if they were unrelated.
WHOLE_SET_PRIOR = 5
# Below this share of the rows a class is rare: accuracy says little, so its F1 is what is tuned.
RARE_SHARE = 0.2
# Few rows make F1 jagged, so a cut's is averaged with those of cuts about this near.
CUT_SPREAD = 0.12
# Standard deviations by which a shift or a cut must beat chance. The best F1 by chance comes from
# flagging every row.
SIGNIFICANCE = 2
# Rows' worth of belief that a number's scores need no stretching.
STRETCH_PRIOR = 5
# The stretch never turns the scores round, nor makes much of a few lucky rows.
STRETCH_LIMITS = (0.05, 2)
# Errors grow with a number's size, so their spread is measured in groups of like predictions.
TEXTS_PER_SPREAD, MOST_SPREADS = 50, 10
# The shares that an encoder may get. With few rows it leads, until held-out rows show otherwise.
ENCODER_MIXES = (0, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 1)
LIKELY_ENCODER_MIX, ENCODER_MIX_PRIOR = 0.85, 30
