import pickle

import numpy as np
import pytest
import sklearn
from samples import PETS, assert_same_matrix, zipf_corpus
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import LinearSVC

from docterm import CountVectorizer, HashingVectorizer, TfidfVectorizer


def terms(documents, **options):
    return list(CountVectorizer(**options).fit(documents).get_feature_names_out())


def test_shares_of_documents_are_not_lost_to_rounding():
    documents = ["seven"] * 7 + ["many"] * 29 + ["most"] * 64
    assert terms(documents, min_df=0.07, max_df=0.29) == ["many", "seven"]


def test_ties_under_max_features_go_by_term_order_and_pruning_is_accounted_for():
    vectorizer = CountVectorizer(min_df=2, max_df=2, max_features=2).fit(PETS)
    assert vectorizer.vocabulary_ == {"cat": 0, "dog": 1}
    assert vectorizer.pruned_ == {"min_df": 3, "max_df": 1, "max_features": 2}


def test_stop_words_keep_negations_and_are_normalised_as_the_text_is():
    assert terms(["it is not good, no, I can't"], stop_words="english") == [
        "can't",
        "good",
        "no",
        "not",
    ]
    assert terms(["THE end isn’t, you've"], stop_words={"The", "isn't", "You’ve"}) == ["end"]
    assert terms(["a b c"], stop_words=["b"], ngram_range=(2, 2)) == ["a c"]


def test_a_given_vocabulary_is_normalised_and_keeps_its_order():
    vectorizer = CountVectorizer(vocabulary=["Oslo", "E-Mail", "绿茶"], ngram_range=(1, 2))
    assert vectorizer.transform(["oslo OSLO e-mail 喝绿茶"]).toarray().tolist() == [[2, 1, 1]]
    with pytest.warns(UserWarning, match="'c\\+\\+'"):
        assert CountVectorizer(vocabulary=["C++"]).transform(["vitamin c"]).nnz == 0


def test_a_fitted_vocabulary_can_be_given_back():
    documents, options = (
        ["Universities 我喜欢 agreed 3.5 don't"],
        {"stem": "en", "ngram_range": (1, 2)},
    )
    first = CountVectorizer(**options)
    expected = first.fit_transform(documents)
    again = CountVectorizer(vocabulary=first.vocabulary_, **options)
    assert_same_matrix(again.transform(documents), expected)


def test_stems():
    assert terms(["Running runs"], stem="english", ngram_range=(1, 2)) == ["run", "run run"]
    assert terms(["книги книга"], stem="russian") == ["книг"]
    assert CountVectorizer(stem="english", vocabulary=["running"]).transform(["runs"]).nnz == 1


def test_a_callable_replaces_only_its_own_stage():
    assert terms([" Café CAFÉ", None], preprocessor=str.strip) == ["café"]
    assert terms(["A-b the C"], tokenizer=str.split, stop_words=["The"], ngram_range=(2, 2)) == [
        "a-b c"
    ]
    assert terms(["#Tag no", None], token_pattern=r"#\w+") == ["#tag"]
    assert terms(["A b"], analyzer=str.split) == ["A", "b"]
    assert terms([["New York"]], tokenizer=lambda tokens: tokens) == ["new york"]
    assert terms(["É"], strip_accents=lambda text: text.replace("é", "ee")) == ["ee"]


class Initials(TfidfVectorizer):
    def build_analyzer(self):
        analyze = super().build_analyzer()
        return lambda document: [word[0] for word in analyze(document)]


class Commas(CountVectorizer):
    def build_tokenizer(self):
        return lambda text: text.split(",")


def test_subclasses_override_a_stage(tmp_path):
    vectorizer = pickle.loads(pickle.dumps(Initials(stop_words=["the"]).fit(PETS)))
    assert list(vectorizer.get_feature_names_out()) == list("cdlmos")
    assert vectorizer.transform(["the zebra came"]).indices.tolist() == [0]
    assert Commas().fit(["A b,C"]).vocabulary_ == {"a b": 0, "c": 1}
    with pytest.raises(ValueError, match="overrides build_analyzer"):
        vectorizer.save(tmp_path / "model")


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float32, bool])
def test_count_types(dtype):
    counts = CountVectorizer(dtype=dtype).fit_transform(["a a b"])
    assert counts.dtype == dtype
    assert counts.data.tolist() == np.array([2, 1]).astype(dtype).tolist()


def test_a_count_that_overflows_its_type_is_an_error():
    with pytest.raises(ValueError, match="300 does not fit"):
        CountVectorizer(dtype=np.uint8).fit_transform(["a " * 300])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tf": "count", "sublinear_tf": True}, "contradicts sublinear_tf"),
        ({"tf": "log", "binary": True}, "contradicts binary"),
        ({"idf": "plain", "use_idf": False}, "contradicts use_idf"),
        ({"idf": "smooth", "smooth_idf": False}, "contradicts smooth_idf"),
        ({"min_df": 3, "max_df": 2}, "max_df=2 is below min_df=3"),
        ({"min_df": 4}, "of 8 terms in 3 documents, min_df=4 removed 8"),
        ({"min_df": 1.5}, "share of the documents"),
        ({"n_features": 8, "min_df": 2}, "no effect once n_features"),
        ({"analyzer": "char", "stop_words": "english"}, "no effect when analyzer"),
        ({"ngram_range": (2, 1)}, "smaller first"),
        ({"ngram_range": (9, 9)}, "too few for ngram_range"),
        ({"stop_words": "french"}, "not a built-in list"),
        ({"stem": "klingon"}, "Choose from"),
        ({"stem": True}, "Choose from"),
        ({"tf": "sqrt"}, "Use one of"),
        ({"log_base": 1}, "log_base"),
        ({"dtype": np.int32}, "cannot hold weights"),
        ({"vocabulary": ["Cat", "cat"]}, "Duplicate term"),
        ({"vocabulary": {"cat": 1}}, "columns must be 0 to 0"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        TfidfVectorizer(**options).fit(PETS)


@pytest.mark.parametrize("options", [{}, {"vocabulary": ["cat"]}, {"n_features": 8}])
def test_idf_needs_a_fit(options):
    with pytest.raises(NotFittedError):
        TfidfVectorizer(**options).transform(PETS)
    assert not hasattr(TfidfVectorizer(**options), "idf_")


@pytest.mark.parametrize("scaler", [MaxAbsScaler(), StandardScaler(with_mean=False)])
@pytest.mark.parametrize("kind", [CountVectorizer, TfidfVectorizer, HashingVectorizer])
def test_in_a_pipeline_and_a_grid_search(kind, scaler):
    pipeline = make_pipeline(kind(), scaler, LinearSVC())
    option = f"{kind.__name__.lower()}__ngram_range"
    search = GridSearchCV(pipeline, {option: [(1, 1), (1, 2)]}, cv=2)
    search.fit(["dog bites man", "man bites dog"] * 4, [0, 1] * 4)
    assert (search.best_params_, search.best_score_) == ({option: (1, 2)}, 1)


def test_the_sparse_interface_follows_scikit_learns_setting():
    assert type(CountVectorizer().fit_transform(PETS)) is sparse.csr_matrix
    if "sparse_interface" in sklearn.get_config():
        with sklearn.config_context(sparse_interface="sparray"):
            assert type(CountVectorizer().fit_transform(PETS)) is sparse.csr_array


@pytest.mark.usefixtures("tiny_batches")
def test_transform_batches_reads_lazily():
    documents = zipf_corpus(400)
    vectorizer, unread = TfidfVectorizer(n_jobs=2).fit(documents), iter(documents)
    blocks = vectorizer.transform_batches(unread)
    first = next(blocks)
    assert unread.__length_hint__() > 300
    assert_same_matrix(sparse.vstack([first, *blocks]), vectorizer.transform(documents))
