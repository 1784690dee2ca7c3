"""IEEE LOM's own words for what profiles and translations call by other names."""

import mimetypes
import re
from urllib.parse import unquote

from studylens.ingest.files.sheets import plain


def _terms(others: dict[str, str]) -> dict[str, str]:
    return {plain(word): term for term, words in others.items() for word in [term, *words.split(",")] if word}


INTERACTIVITY_TYPES = _terms(
    {
        "active": "actif, activo, activa, ativo, ativa, aktiv, attivo, attiva, actief, aktif, 主动型, 主动式",
        "expositive": "expository, passive, expositif, présentation, passif, expositivo, expositiva, espositivo,"
        "espositiva, darstellend, erklärend, rezeptiv, passiv, uitleg, verklarend, passief, 解说型, 讲解型",
        "mixed": "mixte, combinado, combinada, mixto, mixta, misto, mista, gemischt, gemengd, campuran, 混合型",
    }
)
INTERACTIVITY_LEVELS = _terms(
    {
        "very low": "0, très faible, très bas, muy bajo, muy baja, muito baixo, muito baixa, sehr niedrig, sehr gering,"
        "molto basso, zeer laag, 很低",
        "low": "1, faible, bas, bajo, baja, baixo, baixa, niedrig, gering, basso, laag, rendah, 低",
        "medium": "2, med, moyen, medio, media, mittel, gemiddeld, sedang, 中",
        "high": "3, élevé, fort, haut, alto, alta, hoch, hoog, tinggi, 高",
        "very high": "4, très élevé, très fort, très haut, muy alto, muy alta, muito alto, muito alta, sehr hoch,"
        "molto alto, zeer hoog, 很高",
    }
)
RESOURCE_TYPES = _terms(
    {
        "exercise": "exercice, exerciseur, ejercicio, exercício, esercizio, Übung, Arbeitsblatt, oefening, opdracht,"
        "open opdracht, gesloten opdracht, latihan, 练习, drill and practice, worksheet, closed exercise or problem,"
        "ejercicio o problema cerrado",
        "simulation": "simulación, simulador, simulator, simulação, simulazione, simulatie, simulasi, 模拟",
        "questionnaire": "cuestionario, questionário, Fragebogen, vragenlijst, kuesioner, 问卷",
        "diagram": "diagramme, schéma, diagrama, Diagramm, diagramma, conceptual map, mapa conceptual, 图表",
        "figure": "figura, Abbildung, figuur, image, imagen, imagem, Bild, illustration, ilustración, photograph,"
        "fotografía, gambar, 图片",
        "graph": "graphique, graphe, gráfico, Grafik, grafiek, 图形",
        "index": "índice, Inhaltsverzeichnis, sommaire, indeks, 索引",
        "slide": "diapositive, diaporama, diapositiva, Folie, Präsentation, dia, presentatie, 幻灯片",
        "table": "tableau, tabla, tabela, Tabelle, tabella, tabel, 表格",
        "narrative text": "text, texte, texte narratif, texto, texto narrativo, testo narrativo, Textdokument, script,"
        "Skript, textbook, Lehrbuch, verhalende tekst, informatiebron, 叙述文本",
        "exam": "examen, exame, prova, esame, Prüfung, Klausur, toets, ujian, 考试, assessment, évaluation,"
        "evaluación, avaliação, Lernkontrolle, evaluatie- en toetsmateriaal",
        "experiment": "expérience, expérimentation, experimento, experiência, esperimento, Versuch, eksperimen, 实验",
        "problem statement": "énoncé de problème, énoncé d'un problème, planteamiento de problema, enunciado de"
        "problema, enunciado de questão, Problemstellung, probleemstelling, open problem, problema abierto,"
        "contextualized case problem, caso contextualizado, case study, étude de cas, Fallstudie, estudo de caso,"
        "scolomfr-voc-010-num-006, 问题陈述",
        "self assessment": "autoévaluation, autoevaluación, autoavaliação, autovalutazione, Selbsttest,"
        "Selbsteinschätzung, zelftoets, zelfevaluatie, self test, 自测, 自我评估",
        "lecture": "cours, cours / présentation, exposé, conférence, conferencia, lección magistral, master class,"
        "palestra, aula expositiva, lezione, Vorlesung, Vortrag, lezing, college, kuliah, 讲座, 讲授",
    }
)
RELATION_KINDS = _terms(
    {
        "ispartof": "est une partie de, fait partie de, es parte de, é parte de, ist Teil von, is onderdeel van",
        "haspart": "contient, a pour partie, tiene parte, tem parte, hat Teil, contiene, contém, bevat",
        "isversionof": "est une version de, es versión de, é versão de, ist Version von",
        "hasversion": "a pour version, tiene versión, tem versão, hat Version",
        "isformatof": "est un format de, es formato de, é formato de, ist Format von",
        "hasformat": "a pour format, tiene formato, tem formato, hat Format",
        "references": "référence, fait référence à, referencia, referenziert",
        "isreferencedby": "est référencé par, es referenciado por, é referenciado por, wird referenziert von",
        "isbasedon": "est basé sur, se basa en, é baseado em, basiert auf",
        "isbasisfor": "est la base de, es base para, é base para, ist Basis für",
        "requires": "requiert, requiere, requer, benötigt",
        "isrequiredby": "est requis par, es requerido por, é requerido por, wird benötigt von",
    }
)
MEDIA_NAMED_AS_TYPES = {"video": "video/*", "audio": "audio/*"}
"""Some profiles give the medium as the resource type, and no format."""

_MIME = re.compile(r"\b(?:application|audio|image|model|multipart|text|video)/[\w.+*-]+")
_WHOLE_MEDIA = {"application", "audio", "image", "model", "text", "video"}
_BY_EXTENSION = mimetypes.MimeTypes().types_map[True]  # Python's own list, the same on every machine


def bare(value: str) -> str:
    """A vocabulary value as a plain word, be it text or a URI such as `...#LearningResourceType-exercise`."""
    if re.match(r"\s*(https?|urn|info):", value, re.IGNORECASE):
        value = re.split(r"[/#:]", unquote(value).strip().rstrip("/"))[-1]
    return re.sub(r"^(lom)?(learningresourcetype|interactivitytype|interactivitylevel|kind)?", "", plain(value))


def formats(value: str) -> list[str]:
    """The MIME types in a format, which may also be a list, a URI, a bare medium or a file extension."""
    if found := _MIME.findall(unquote(value.lower().replace("%2b", "+"))):
        return found
    word = plain(value)
    if word in _WHOLE_MEDIA:
        return [f"{word}/*"]
    return [_BY_EXTENSION[f".{word}"]] if f".{word}" in _BY_EXTENSION else []
