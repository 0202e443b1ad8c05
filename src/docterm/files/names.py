"""What a column's name says about its contents."""

import re
import unicodedata
from enum import Enum


class Role(Enum):
    TEXT = "text"
    TITLE = "title"
    LABEL = "label"
    CATEGORY = "category"  # a label, unless another column is plainly called one
    BOOKKEEPING = "bookkeeping"  # neither text nor label


_WORDS = {
    Role.TEXT: """
        text body content message review comment description sentence document tweet post
        utterance abstract article feedback complaint question query sms phrase narrative
        texte contenu commentaire avis texto mensaje mensagem comentario comentário contenido
        descripción descrição reseña testo messaggio commento descrizione nachricht inhalt
        kommentar beschreibung tekst bericht omschrijving treść metin yorum teks
        текст сообщение отзыв комментарий описание κείμενο النص نص متن טקסט पाठ ข้อความ
        文本 内容 內容 评论 評論 正文 本文 テキスト 텍스트 내용 본문 리뷰
    """,
    Role.TITLE: """
        title subject headline summary titre objet titel betreff título asunto assunto titolo
        oggetto onderwerp resumen заголовок 标题 標題 件名 タイトル 제목
    """,
    Role.LABEL: """
        label class classes target y étiquette classe etiqueta clase rótulo etichetta klasse
        etykieta etiket метка класс 标签 標籤 ラベル 라벨 레이블
    """,
    Role.CATEGORY: """
        category categories cat sentiment polarity intent topic tag emotion genre classification
        catégorie categoría categoria categorie kategorie kategoria kategori sentimiento
        sentimento thema tema категория тональность κατηγορία الفئة التصنيف קטגוריה श्रेणी
        หมวดหมู่ 类别 類別 分类 分類 カテゴリ カテゴリー 분류 카테고리
    """,
    Role.BOOKKEEPING: """
        id idx index row no nr number key uuid guid split fold subset partition date time
        timestamp created updated at year month datum fecha дата 日期 日付 url link file filename
        path user username author prediction confidence coverage familiarity
    """,
}
_ROLES = {word.casefold(): role for role, words in _WORDS.items() for word in words.split()}
_REPLY = re.compile("(?i)repl(y|ie)|response|répons|respuesta|resposta|answer|antwo+r[td]|solution")


def name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column_\d+", name))


def is_reply(name: str) -> bool:
    return bool(_REPLY.search(name))


def exact_role(name: str) -> Role | None:
    """The role of a name that is one known word, singular or plural."""
    key = name_key(name)
    return _ROLES.get(key) or (_ROLES.get(key.removesuffix("s")) if len(key) > 3 else None)


def role(name: str) -> Role | None:
    """The role of a name by its last word, as in `Ticket ID`, `reviewText` or `user.id`."""
    bare = name[:200].partition("(")[0].strip()  # as in `Body (HTML)`
    words = re.split(r"[\s_.:-]+|(?<=[a-z])(?=[A-Z])", bare)
    roles = [exact_role(word) for word in words if word and not word.isdigit()]
    if not roles:
        return None
    if roles[0] in (Role.LABEL, Role.CATEGORY) and words[-1].lower() in ("text", "name", "id"):
        return Role.CATEGORY
    return Role.TITLE if words[0].lower() == "short" and roles[-1] is Role.TEXT else roles[-1]
