// A report on many structures. `inspection/reports/portfolio_report.py` supplies what it says.
#import "style.typ": *
#let totals = data.totals
#let classes = (("Poor", "#c2311a"), ("Fair", "#f0b429"), ("Good", "#1f8449"), ("Not rated", "#a9b3c0"))
#let share(count) = if count * 1000 < totals.structures and count > 0 { "under 0.1%" } else {
  str(calc.round(100 * count / calc.max(1, totals.structures), digits: 1)) + "%"
}
#let counts(titles, rows) = listing(
  titles,
  rows.map(((name, ..numbers)) => (name, ..numbers.map(grouped))),
  columns: (2fr,) + (1fr,) * (titles.len() - 1),
  align: (left,) + (right,) * (titles.len() - 1),
)

#show: report.with("Portfolio report: " + data.title, "Portfolio report", "DRAFT, not signed")

#grid(
  columns: (1fr, auto),
  gutter: 1em,
  [
    #text(10pt, fill: accent, weight: "bold", tracking: 0.1em)[PORTFOLIO REPORT]
    #block(above: 1em, text(20pt, weight: "bold", typed(data.title)))
  ],
  logo(14mm),
)
#facts(("As at", data.made), ..if data.filters == () { (("Filters", "None"),) } else { data.filters })
#codes-note

= Summary
#figures(
  ("Structures", grouped(totals.structures), 0),
  ("Poor", grouped(totals.poor), if totals.poor > 0 { 3 } else { 0 }),
  ("Scour-critical", grouped(totals.scour_critical), 0),
  ("Inspection overdue", grouped(totals.overdue), 0),
  ("Never inspected", grouped(totals.never_inspected), 0),
)
#if totals.structures == 0 [No structure passes these filters.] else [
  #grid(
    columns: data.conditions.map(count => count * 1fr),
    rows: 6mm,
    ..classes.map(((_, colour)) => grid.cell(fill: rgb(colour))[]),
  )
  #listing(
    ("Condition", "Structures", "Share", "Only suggested"),
    classes.zip(data.conditions, data.suggested).map((((name, colour), count, suggested)) => (
      swatch(colour, name), grouped(count), share(count), grouped(suggested),
    )),
    columns: (2fr, 1fr, 1fr, 1fr),
    align: (left, right, right, right),
  )
  #small[A structure's condition is its rating on record, unless it has none or a later survey suggests a worse. A suggestion may rest on findings that nobody has reviewed.]

  #if data.map != none [
    #map-of("map.png", data.map, "Map of the structures")
    #small[
      Each dot is a structure, in the colour of its condition. The worse are drawn on top, so crowded places look worse than they are.
      The scale is true at the middle. Outlines are from GSHHG.
      #if totals.unplaced > 0 [Left out, with no position: #counted(totals.unplaced, "structure").]
    ]
  ]

  = Condition by type
  #counts(("Type", ..classes.map(array.first)), data.kinds)

  #let found = data.findings.filter(((_, ..numbers)) => numbers.sum() > 0)
  #if found != () [
    = Findings at or since the last inspection
    #counts(("Kind", "State 4", "State 3", "State 2", "State 1", "No state"), found)
  ]

  = Inspections due
  #listing(data.due.map(array.first), data.due.map(((_, count)) => grouped(count)), columns: (1fr,) * data.due.len(), align: right)

  = #if data.worst.len() < totals.structures [The worst #data.worst.len() of #grouped(totals.structures)] else [The structures, worst first]
  #block(sticky: true, small[
    By condition, then by the lowest 0 to 9 rating, then by reference.
    #if data.worst.len() < totals.structures [Others may be just as bad. The map's exports list them all.]
  ])
  #listing(
    ("Reference", "Name", "Type", "Condition", "Lowest rating", "Inspection due"),
    data.worst.map(each => explained(
      (
        strong(typed(each.reference)), typed(each.name), each.kind,
        toned(level-of(each.condition), each.condition + if each.is_suggested { ", suggested" }), each.lowest,
        if each.is_overdue { text(fill: warning)[#each.due, overdue] } else { each.due },
      ),
      each.notes,
    )),
    columns: (32mm, 1fr, 16mm, 27mm, 14mm, 31mm),
  )
]
