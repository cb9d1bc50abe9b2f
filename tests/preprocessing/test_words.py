import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from asom_cli import MapClustering
from asom_cli.preprocessing.words import fit_vocabulary, split_words
from tests.preprocessing.tables import fit_preprocessor, get_treatments, load_frame, transform_rows

TOPICS = np.arange(60) % 2
ENGLISH = ["rice soup cook bread salt oven pepper kitchen", "goal coach team pitch ball match league player"]
CHINESE = ["米饭 面条 厨房 蔬菜 牛肉 豆腐 餐厅 饺子", "足球 教练 比赛 冠军 训练 裁判 联盟 进攻"]


def create_reviews(topics=ENGLISH, space=" "):
    rng = np.random.default_rng(0)
    texts = [space.join(rng.choice(topics[topic].split(), 12)) for topic in TOPICS]
    return pd.DataFrame({"review": texts, "stars": rng.integers(1, 6, len(texts))})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The Café's 2 MP3s, ＷＩＤＥ!", ["cafe", "mp3s", "wide"]),
        ("मिठाई और पानी", ["मिठाई", "और", "पानी"]),
        ("தமிழ் மொழி", ["தமிழ்", "மொழி"]),
        ("Новый ГОД", ["новый", "год"]),
        ("한국어 문장", ["한국어", "문장"]),
        ("iPhone手机壳，好", ["iphone", "手机", "机壳", "好"]),
        ("ガラスです。", ["ガラ", "ラス", "スで", "です"]),
    ],
)
def test_split_words_tokenizes_every_script(text, words):
    assert split_words(text) == words


def test_vocabulary_matches_worked_example_and_encodes_new_texts():
    texts = ["cat cat dog", "dog", "the"]
    X, vocabulary = fit_vocabulary(texts, "")
    first_row_weights = np.log([3, 2]) * (1 + np.log([4 / 2, 4 / 3]))
    np.testing.assert_allclose(
        X.toarray(), [first_row_weights / np.linalg.norm(first_row_weights), [0, 1], [0, 0]], rtol=1e-6
    )
    np.testing.assert_array_equal(vocabulary.encode(texts).toarray(), X.toarray())


@pytest.mark.parametrize("table", [create_reviews(), create_reviews(CHINESE, "")])
def test_a_table_of_mainly_text_is_clustered_by_topic(table):
    data = load_frame(table)
    assert get_treatments(data) == {"review": "words", "stars": "described"}
    assert [(column.name, column.is_free_text) for column in data.described] == [
        ("review", True),
        ("stars", False),
    ]
    assert adjusted_rand_score(MapClustering(2, random_state=0, n_jobs=1).fit(data.X).labels_, TOPICS) == 1


def test_text_beside_many_numeric_columns_requires_text_option():
    table = create_reviews().assign(
        **dict(zip("abcdef", np.random.default_rng(0).normal(size=(6, 60)), strict=True))
    )
    assert get_treatments(load_frame(table))["review"] == "left out"
    assert {feature.kind for feature in load_frame(table, text="review").features} == {"word"}


@pytest.mark.parametrize("options", [{"text": "review", "use": "stars"}, {"use": "review,stars"}])
def test_requested_columns_are_combined_with_text_features(options):
    preprocessor, data = fit_preprocessor(create_reviews(), **options)
    assert data.feature_names[:2] == ["stars", "ball"]
    assert data.X[:, [0]].toarray().var() == pytest.approx(0.1)
    new_frame = pd.concat(
        [create_reviews()[:3], pd.DataFrame({"review": ["unheard"], "stars": [np.nan]})], ignore_index=True
    )
    transformed_dataset = transform_rows(preprocessor, new_frame)
    np.testing.assert_allclose(transformed_dataset.X[:3].toarray(), data.X[:3].toarray(), rtol=1e-6)
    assert transformed_dataset.is_empty.tolist() == [False, False, False, True]
