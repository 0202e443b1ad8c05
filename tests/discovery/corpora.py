"""Made-up texts whose topics are known."""

import numpy as np

SUBJECTS = {
    "English": [
        "parcel courier delivery shipped tracking doorstep depot van",
        "invoice refund charged billing receipt overcharge payment tax",
        "password login reset locked username token email code",
        "screen battery cracked charger speaker button cable camera",
    ],
    "Russian": [
        "посылка посылку курьер курьера доставка доставку склад адрес",
        "оплата оплату счёт возврат возврата деньги чек налог",
        "пароль пароля логин вход ключ почта почту код",
    ],
    "Chinese": [
        "快递员 包裹 送货上门 物流 仓库 签收 地址 运输",
        "火龙果 苹果 新鲜 好吃 水分 口感 香蕉 葡萄",
        "酒店 房间 早餐 前台 入住 大床 卫生间 电梯",
    ],
    "Thai": [
        "อร่อย อาหาร น้ำแข็ง ข้าวผัด เผ็ด หวาน กาแฟ ขนม",
        "โทรศัพท์ หน้าจอ แบตเตอรี่ กล้อง ลำโพง ชาร์จ ซิม เคส",
        "โรงแรม ห้องพัก สะอาด เตียง ทะเล สระ หมอน ลิฟต์",
    ],
}


def corpus(language="English", each=80, seed=0):
    """Texts of four words on one subject and three on none, and their subjects."""
    rng, subjects = np.random.default_rng(seed), [words.split() for words in SUBJECTS[language]]
    filler = ["".join(rng.choice(list("bdfgkmoui"), 6)) for _ in range(150)]
    gap = "" if language in ("Chinese", "Thai") else " "
    labels = rng.permutation(np.arange(len(subjects)).repeat(each))
    on_subject = [gap.join(rng.choice(subjects[label], 4, replace=False)) for label in labels]
    return [" ".join([words, *rng.choice(filler, 3)]) for words in on_subject], labels
