// A survey's report. `inspection/reports/content.py` supplies the data, all of it as plain text.
#let data = json(bytes(sys.inputs.data))
#let (structure, summary) = (data.structure, data.summary)
#let rating = data.at("rating", default: none) // A report that was queued before an upgrade has none.
#let (ink, muted, rule, accent, warning) = ("#16212e", "#566374", "#d5dce5", "#1a62c0", "#9a3412").map(rgb)

// File names have no spaces to break at, and would run out of their cells.
#let breakable(name) = name.replace(regex("\S{18}"), found => found.text + sym.zws)

#set document(title: structure.name + ": " + data.survey)
#set text(size: 10.5pt, fill: ink, number-type: "lining")
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 22mm, bottom: 20mm),
  header: text(8.5pt, fill: muted, grid(
    columns: (1fr, auto),
    gutter: 1em,
    structure.reference,
    text(fill: warning, weight: "bold")[DRAFT, not signed#if data.synthetic [ · SYNTHETIC DEMO DATA]],
  )),
  footer: context text(8.5pt, fill: muted)[Made with Soffit, #data.made #h(1fr) Page #counter(page).display("1 of 1", both: true)],
)
#show heading.where(level: 1): set text(14pt, fill: accent)
#show heading.where(level: 1): set block(above: 1.7em, below: 0.8em)
#set table(stroke: (x, y) => (bottom: 0.5pt + rule), inset: (x: 5pt, y: 4.5pt))
#show table: set text(9.5pt)

#let listing(titles, rows, ..options) = table(
  fill: (x, y) => if y == 0 { rgb("#eef2f7") },
  ..options,
  table.header(..titles.map(strong)),
  ..rows.flatten(),
)
// A table's row, with a line of small print under it.
#let explained(cells, note) = if note == "" { cells } else {
  cells.map(table.cell.with(stroke: (bottom: none))) + (
    table.cell(colspan: cells.len(), align: left, inset: (top: 0pt), text(8.5pt, fill: muted, breakable(note))),
  )
}
#let facts(..pairs) = grid(
  columns: (auto, 1fr),
  column-gutter: 1.5em,
  row-gutter: 0.65em,
  ..pairs.pos().filter(pair => pair.last() != none).map(((name, value)) => (text(fill: muted, name), value)).flatten(),
)

#text(11pt, fill: accent, weight: "bold", tracking: 0.08em)[INSPECTION REPORT]
#v(-0.5em)
#text(24pt, weight: "bold", breakable(structure.name))
#v(-1em)
#text(13pt, fill: muted, breakable(data.survey))

= Structure
#facts(
  ("Reference", breakable(structure.reference)),
  ("Type", structure.kind),
  ("Portfolio", breakable(structure.portfolio)),
  ("Position", structure.position),
  ("Survey entered by", data.inspector),
  ("Visit", if not data.at("is_inspection", default: true) [A spot visit, which does not count as an inspection]),
)

= Summary
#grid(
  columns: (1fr, 1fr, 1.5fr),
  gutter: 8pt,
  ..(
    ("Photos analysed", [#summary.analysed of #summary.photos]),
    ("Findings", summary.findings),
    ("Widest crack with a scale", summary.widest),
  ).map(((name, value)) => block(width: 100%, fill: rgb("#f3f5f8"), radius: 4pt, inset: 9pt)[
    #text(9pt, fill: muted, name) \ #text(16pt, weight: "bold", value)
  ]),
)

#summary.description#if rating != none [ Suggested condition: *#lower(rating.condition.replace("No suggestion", "none"))*.]

#if summary.unreviewed > 0 [
  Findings that no person has reviewed: #summary.unreviewed. They are a model's suggestions, and some may be wrong.
]
#if summary.without_scale > 0 [
  Photos with no scale: #summary.without_scale. Their sizes are in pixels (px), and cannot be compared with any limit.
]

#let gaps = data.photos.filter(photo => photo.status in ("waiting", "failed", "unusable"))
#if gaps.len() + data.rejected_files.len() > 0 [
  = Not assessed
  This report cannot say that what these files show is sound.
  #listing(
    ("File", "Why"),
    gaps.map(photo => (breakable(photo.name), photo.text))
      + data.rejected_files.map(file => (breakable(file.name), "Could not be read. " + file.reason)),
    columns: (1fr, 2.4fr),
  )
]

#if data.findings.len() > 0 [
  = Findings
  #listing(
    ("Defect", "Kind", "State", "Greatest width", "Mean\nwidth", "Length\nor area", "Confidence", "Review", "Photo"),
    data.findings.map(each => explained((
      strong(each.label), each.kind, each.at("state", default: ""), each.max_width, each.mean_width, each.extent, each.confidence, each.review,
      link(label("photo-" + str(each.photo)), str(each.photo)),
    ), each.at("why", default: ""))),
    columns: (auto, 1fr) + (auto,) * 7,
    inset: (x: 3.5pt, y: 4.5pt),
    align: (left, left, left, right, right, right, right, left, right),
  )
]

#if rating != none [
  = Suggested condition
  #block(sticky: true)[*#rating.condition.* #breakable(rating.reason) Soffit suggests; an engineer decides.]
  #if rating.elements.len() > 0 {
    listing(
      ("Element", "State", "Why"),
      rating.elements.map(each => (breakable(each.name), each.state, each.reason)),
      columns: (1fr, auto, 3fr),
    )
  }

  #if rating.quantities.len() > 0 [
    = Quantities by condition state
    #block(sticky: true, rating.health)
    #listing(
      ("Element", "State 1", "State 2", "State 3", "State 4", "Not inspected", "Total"),
      rating.quantities.map(each => explained(
        (breakable(each.name), ..each.states, each.not_inspected, each.total + " " + each.unit),
        if each.suggested != "" { "The findings suggest " + each.suggested + ". " } + each.notes,
      )),
      columns: (1fr,) + (auto,) * 6,
      align: (left,) + (right,) * 6,
    )
    #text(9pt, fill: muted, rating.method)
  ]
]

#if data.findings.len() > 0 [
  = Annotated photos
  #block(sticky: true, for (kind, colour) in data.colours [
    #box(width: 8pt, height: 8pt, radius: 2pt, fill: rgb(colour)) #kind #h(1em)
  ])
  #for photo in data.photos.filter(photo => photo.findings.len() > 0) [
    #block(breakable: false, above: 1.4em)[
      #strong[Photo #photo.number: #breakable(photo.name)]#if photo.element != none [ · #breakable(photo.element)] \
      #text(fill: if photo.status == "unusable" { warning } else { ink }, photo.text)
      #v(-0.4em)
      #image(str(photo.number) + ".jpg", height: calc.min(if photo.aspect > 1 { 170mm } else { 100mm }, 174mm * photo.aspect), alt: photo.text)
      #v(-0.5em)
      #text(9pt, fill: muted)[
        #if photo.taken != none [Taken #photo.taken.] Scale: #photo.scale.
        #if photo.finest_crack != none [Finest crack that it could show: about #photo.finest_crack.]
      ]
    ] #label("photo-" + str(photo.number))
  ]
]

#let clear = data.photos.filter(photo => photo.status == "clear")
#if clear.len() > 0 [
  = Photos in which nothing was found
  #listing(
    ("Photo", "File", "Element", "Finest crack that it could show"),
    clear.map(photo => (
      str(photo.number), breakable(photo.name), breakable(photo.element + ""), "About " + photo.finest_crack,
    )),
    columns: (auto, 1fr, 1fr, auto),
  )
]

= Method and limits
#set text(9.5pt)
#if data.models.len() > 0 [
  Neural networks (#data.models.join("; ")) searched each photo. They miss some defects, above all
  faint hairlines, and can take a joint, a stain or a scratch for one. They did not look for
  #data.not_looked_for, and a photo shows neither depth nor delamination. Exposed rebar is
  suggested where rust lies inside a spall. Findings that a person rejected are left out.
]

A crack's width is read from the grey levels across it in the original pixels. Its greatest width is
the 95th percentile along its length. The ± figure combines a bound that held for nine in ten
published gauge readings with an allowance for the scale. Real sizes assume a flat surface,
photographed square-on unless the scale came from the marker sheet. A defect that appears in
several photos is counted once in each.

#if rating != none [
  = Rating rules
  Where a measurement's error straddles a limit, both states are given and the worse one counts. Only an
  engineer gives state 4. The health index is 100 · Σ w (Q1 + 2/3 Q2 + 1/3 Q3) / Σ w Q, over what was inspected.
  #listing(
    ("Rule", "Values", "Source"),
    rating.rules.map(each => (each.title, each.text, breakable(each.source))),
    columns: (1fr, 3fr, 1.5fr),
  )
]
