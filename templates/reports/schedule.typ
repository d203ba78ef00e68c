// The defect schedule. `survey.typ` imports it; compiled by itself, it is one part of a long schedule.
#import "style.typ": *

#let schedule(findings, show-photo) = listing(
  ("Defect", "Kind", "State", "Greatest width", "Mean width", "Length or area", "Found by", "Accepted by", "Photo"),
  findings.map(each => explained(
    (
      strong(each.label), each.kind, toned(each.level, each.state), each.max_width, each.mean_width, each.extent,
      typed(each.origin), typed(each.review), show-photo(each.photo),
    ),
    if each.on_site != "" { text(fill: ink, weight: "semibold", each.on_site) }, typed(each.why),
    ..each.comments.map(comment => text(fill: ink)[\ Comment by #typed(comment)]),
  )),
  columns: (14mm, 23mm, 20.5mm, 27mm, 16mm, 19mm, 1.1fr, 1fr, 11mm),
  inset: (x, y) => (left: if x == 6 { 8pt } else { 3pt }, right: 3pt, y: 4pt),
  align: (left, left, left, right, right, right, left, left, right),
)

#show: report.with("Defect schedule", "", "")
#set page(header: none, footer: none)
#if data.at("is_first", default: false) { v(32mm) } // The report puts its heading here.
#schedule(data.at("rows", default: ()), str)
