"""The words that registers use for Soffit's choices."""

from django.db.models import TextChoices

from assets.importing.fields import squeezed
from assets.models import Condition, Material, Posting, Scour, StructureKind


def _vocabulary(choices: type[TextChoices], **others: str) -> dict[str, str]:
    return {
        squeezed(word): value
        for value, label in choices.choices
        for word in (value, str(label), *others.get(value, "").split(","))
        if word
    }


WORDS = {
    "kind": _vocabulary(
        StructureKind,
        bridge="footbridge,road bridge,rail bridge,viaduct,overpass,flyover,ponte,puente,pont,brücke,bruecke,"
        "brug,viaduto,viaducto,viaduc,viadotto,passarela,pasarela,passerelle,桥梁,桥",
        tunnel="túnel,galleria,隧道",
        road="street,highway,pavement,rodovia,estrada,carretera,route,straße,strada,weg,道路",
        culvert="box culvert,pipe culvert,bueiro,alcantarilla,buse,ponceau,durchlass,tombino,duiker,涵洞",
        wall="retaining wall,muro,mur,mur de soutènement,stützwand,stützmauer,挡土墙",
        building="edifício,bâtiment,gebäude,gebouw,建筑",
    ),
    "material": _vocabulary(
        Material,
        reinforced_concrete="concrete,rc,concreto,concreto armado,betão armado,hormigón,hormigón armado,"
        "béton,béton armé,stahlbeton,cemento armato,gewapend beton,钢筋混凝土",
        prestressed_concrete="prestressed,psc,concreto protendido,hormigón pretensado,béton précontraint,"
        "spannbeton,预应力混凝土",
        steel="aço,acero,acier,stahl,acciaio,staal,钢",
        masonry="stone,brick,alvenaria,mampostería,maçonnerie,mauerwerk,muratura",
        timber="wood,madeira,madera,bois,holz,legno,hout",
        asphalt="asfalto,asphalte",
    ),
    "condition": _vocabulary(
        Condition,
        good="g,very good,excellent,bom,boa,ótimo,bueno,buena,bon,gut,sehr gut,buono,goed",
        fair="f,satisfactory,regular,moyen,befriedigend,discreto,redelijk",
        poor="p,very poor,bad,serious,critical,failed,ruim,péssimo,mau,malo,mala,mauvais,schlecht,"
        "ungenügend,cattivo,slecht",
    ),
    "scour": _vocabulary(Scour, unknown="not evaluated"),
    "posting": _vocabulary(
        Posting,
        restricted="posted,weight limit",
        open="unrestricted,not posted,none,no restriction,no restrictions",
    ),
}
