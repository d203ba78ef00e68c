// A report on one drive along a road. `inspection/roads/report.py` supplies what it says.
#import "style.typ": *
#let totals = data.totals
#let fills = (poor: "#c2311a", fair: "#f0b429", good: "#1f8449", not_rated: "#a9b3c0")
#let levels = (("Heavy", "poor"), ("Moderate", "fair"), ("Light", "good"), ("Not surveyed", "not_rated"))
#let level-key = small(levels.map(((name, tone)) => swatch(fills.at(tone), name)).join())
#let or-dash(words) = if words == "" { dash } else { words }

#let lengths(rows) = listing(
  ("Chainage", "Way", "Level", "Seen", "Cracked", "Trans.", "Long.", "Block", "Allig.", "Change", ..if data.is_calibrated { ("Cracks", "Networks", "PCI") }),
  rows.map(row => explained(
    (
      row.where, if row.direction == "increasing" [With] else [Against], toned((good: 1, fair: 2, poor: 3).at(row.tone, default: 0), row.level),
      row.coverage, strong(or-dash(row.cracked)), ..row.shares.map(or-dash), or-dash(row.change),
      ..if data.is_calibrated { (or-dash(row.crack_length), or-dash(row.cracked_area), strong(or-dash(row.pci))) },
    ),
    if row.marked not in ("", "None") { "Marked by an inspector: " + row.marked + "." },
  )),
  columns: (1fr,) + (auto,) * if data.is_calibrated { 12 } else { 9 },
  align: (x, y) => if x < 3 { left } else { right },
  inset: (x: if data.is_calibrated { 4.2pt } else { 6pt }, y: 4pt),
)

#let plan(map) = layout(room => {
  let (width, height) = (room.width, room.width * 0.42)
  let full = width * 860 / 1500
  let at((x, y)) = (width / 2 + (x - 0.5) * width * (height / full), y * height)
  box(width: width, height: height, fill: rgb("#f6f4ee"), stroke: 0.5pt + rule, clip: true, {
    for (tone, points) in map.lines {
      let pen = (paint: rgb(fills.at(tone)), thickness: (poor: 5.5pt, fair: 4.2pt, good: 3pt, not_rated: 1.2pt).at(tone), join: "round")
      place(curve(stroke: pen, curve.move(at(points.first())), ..points.slice(1).map(point => curve.line(at(point)))))
    }
    for (words, point) in map.marks {
      let (x, y) = at(point)
      place(dx: x - 2.5pt, dy: y - 2.5pt, circle(radius: 2.5pt, fill: white, stroke: ink))
      place(dx: x + 6pt, dy: y - 9pt, box(fill: white, inset: 2pt, text(7.5pt, words)))
    }
    place(top + right, dx: -8pt, dy: 8pt, text(9pt, weight: "bold")[N ↑])
    place(bottom + right, dx: -6pt, dy: -6pt, stack(spacing: 2pt, text(6.5pt, map.bar.label), rect(width: width * (height / full) * map.bar.share, height: 2pt, fill: ink)))
  })
})

#let strip(each) = block(breakable: false, {
  let tall = 17mm
  small(each.title + ": share of frames by type, to 100%, and each unit's level")
  block(above: 4pt, below: 4pt, width: 100%, height: tall + 3.5mm, {
    place(rect(width: 100%, height: tall, fill: ground))
    place(dy: tall + 0.8mm, rect(width: 100%, height: 2.5mm, fill: rule))
    for bar in each.bars {
      let top = tall
      for (share, (_, colour)) in bar.shares.zip(data.kinds).rev() {
        top -= share * tall
        if share > 0 { place(dx: bar.left * 100%, dy: top, rect(width: bar.width * 98%, height: share * tall, fill: rgb(colour))) }
      }
      place(dx: bar.left * 100%, dy: tall + 0.8mm, rect(width: bar.width * 98%, height: 2.5mm, fill: rgb(fills.at(bar.tone))))
    }
  })
  small(each.ticks.join(h(1fr)))
})

#show: report.with("Road report: " + data.name, data.reference + " " + data.name, if totals != none and totals.is_cracking_only { "CRACKING ONLY · DRAFT, not signed" } else { "DRAFT, not signed" })

#grid(
  columns: (1fr, auto),
  gutter: 1em,
  [
    #text(10pt, fill: accent, weight: "bold", tracking: 0.1em)[ROAD REPORT]
    #block(above: 1em, text(20pt, weight: "bold", typed(data.name)))
  ],
  logo(14mm),
)
#facts(("Reference", data.reference), ..data.facts)
#codes-note
#for problem in data.problems { alert(typed(problem)) }

= Summary
#if totals == none [No frame has a chainage, so no length of road is rated.] else {
  figures(
    ("Surveyed", totals.length, 0),
    ("Not surveyed", totals.missed, 0),
    ("Frames cracked", or-dash(totals.cracked), 0),
    ("Heavy", totals.heavy, if totals.has_heavy { 3 } else { 0 }),
    ..if totals.pci != "" { (("JTG 5210 PCI", totals.pci, 0),) },
  )
}
#small(list(..data.cautions.map(typed)))
#if data.map != none { block(breakable: false)[#plan(data.map) #level-key] }
#for each in data.strips { strip(each) }
#if data.strips != () { small(data.kinds.map(((name, colour)) => swatch(colour, name)).join()) }

#if totals != none [
  #show table: set text(7.5pt)
  #if data.heavy != () [
    = Heavy stretches
    #lengths(data.heavy)
  ]
  = Kilometres
  #lengths(data.kilometres)

  = Units of 100 m
  #if data.units.len() < data.unit_count { block(sticky: true, small[The worst #data.units.len() of #grouped(data.unit_count). The exports have them all.]) }
  #lengths(data.units)
]

#if data.plates != () [
  = Frames
  #block(sticky: true, small[One from each of the worst units, with traced cracks in pink. Only the road area is shown.])
  #grid(
    columns: (1fr, 1fr),
    gutter: 4mm,
    ..data.plates.map(each => block(breakable: false, stack(
      spacing: 4pt,
      layout(room => image(each.file, width: room.width, height: calc.min(50mm, measure(image(each.file, width: room.width)).height), fit: "contain", alt: each.words)),
      text(8pt)[#strong(each.where) #each.words],
    ))),
  )
] else if not data.is_marked { small[No frames are shown, since the camera's road area has not been marked.] }

= Method
#set text(8.5pt)
Frames were taken by distance, and a model typed the road area of each as transverse, longitudinal, block or alligator cracking, or as normal. An inspector's type takes the place of the model's. The model misses some faint cracks and flags some sound road, and it does not look for potholes, patches or rutting. Seen is the share of a length that has frames; the rest was not surveyed. The way is with or against rising chainage. Change is in percentage points of frames cracked, since the last drive that saw that unit in the same lane and direction.

#data.rule

#if data.is_calibrated [
  Cracks is the length of single cracks, and networks the area of block and alligator cracking, both within the road area and on a level road. PCI is the asphalt pavement condition index of JTG 5210, 100 − 15 · DR#super[0.412], where DR is the weighted damaged area in per cent. It is not the ASTM D6433 index. Distress that no inspector has graded counts as heavy.
]
