// A survey's report. `inspection/reports/content.py` supplies what it says, and `plates.py` its pictures.
#import "style.typ": *
#import "rebar.typ": rebar-chapter, rebar-mentions
#import "growth.typ": growth-section
#import "schedule.typ": schedule
#let (structure, summary, rating, signature) = (data.structure, data.summary, data.rating, data.signature)
#let growth = data.at("growth", default: none)
#let standing = if signature == none { "DRAFT, not signed" } else { "Signed, revision " + str(data.revision) }
#let pictured = data.photos.filter(photo => photo.is_pictured)
#let critical = data.observations.filter(each => each.is_critical)
#let (seen, not-reached) = (false, true).map(flag => data.observations.filter(each => each.not_reached == flag))
#let gaps = data.photos.filter(photo => photo.status in ("waiting", "failed", "unusable"))
#let by-id = data.findings.map(each => (each.id, each)).to-dict()
#let photo-link(number) = if number == none { "" } else { link(label("photo-" + str(number)), text(fill: accent, str(number))) }
#let brief(words, most) = {
  let letters = words.replace("\n", " ").clusters()
  typed(letters.slice(0, calc.min(most, letters.len())).join(default: "") + if letters.len() > most { "…" })
}
#let marked-map = if data.locator != none {
  map-of("locator.png", data.locator, "Map of the region", over: (width, height) => {
    place(center + horizon, circle(radius: 9pt, stroke: 1.2pt + warning))
    place(center + horizon, circle(radius: 3.5pt, fill: warning, stroke: 1pt + white))
  })
}

#show: report.with(structure.name + ": " + data.survey, structure.reference, standing, is-signed: signature != none)

#page(header: none, footer: none, margin: (x: 22mm, y: 22mm))[
  #grid(columns: (1fr, auto), align: horizon, gutter: 1em, text(12pt, weight: "semibold", brief(structure.portfolio, 120)), logo(16mm))
  #v(1fr)
  #text(11pt, fill: accent, weight: "bold", tracking: 0.1em, if data.is_inspection [INSPECTION REPORT] else [SPOT VISIT REPORT])
  #block(above: 1.2em, text(if structure.name.len() > 70 { 16pt } else { 28pt }, weight: "bold", typed(structure.name)))
  #block(above: 1.4em, text(13pt, fill: muted)[#typed(structure.reference) \ #typed(data.survey)])
  #v(8mm)
  #let worst = data.findings.slice(0, calc.min(1, data.findings.len())).map(each => data.photos.at(each.photo - 1))
  #let face = (pictured.filter(photo => photo.is_overview) + worst).at(0, default: none)
  #if face != none {
    image(data.plates.at(str(face.number)).file, width: 100%, height: 100mm, fit: "cover", alt: "Photo " + str(face.number))
  } else { marked-map }
  #v(1fr)
  #line(length: 100%, stroke: 1.5pt + accent)
  #if signature == none [
    #text(22pt, weight: "bold", fill: warning, tracking: 0.1em)[DRAFT] #h(1em) No engineer has signed this report.
  ] else [
    #text(12pt, weight: "bold")[Signed by #typed(signature.name)] \
    #if signature.qualification != "" [#typed(signature.qualification) \ ]
    Revision #data.revision, #signature.signed_at
  ]
  #if data.style.synthetic { block(text(fill: warning, weight: "bold")[SYNTHETIC DEMO DATA. The pictures are generated, and the structure does not exist.]) }
]

#show outline.entry: set block(above: 1.1em)
#outline(title: "Contents", depth: 1)
#v(2em)
#codes-note
== The structure and the visit
#facts(
  ("Name", structure.name),
  ("Reference", structure.reference),
  ("Portfolio", structure.portfolio),
  ("Type", structure.kind),
  ("Material", structure.material),
  ("Built", structure.built),
  ("Length", structure.length),
  ("Condition on record", structure.on_record),
  ("Survey", data.survey),
  ("Visit", if not data.is_inspection [A spot visit, which does not count as an inspection]),
  ("Entered by", data.inspector),
  ("Revision", str(data.revision)),
  ("Reason for revision", data.revision_reason),
)

// Every list here is cut short, so that it stays one page.
#pagebreak()
= Summary
#figures(
  columns: (1.15fr, 1fr, 0.7fr, 1.45fr),
  ("Suggested condition", rating.condition, level-of(rating.condition)),
  ("Photos analysed", [#summary.analysed of #summary.photos], 0),
  ("Findings", summary.findings, 0),
  ("Widest measured crack", summary.widest, 0),
)

#summary.description #brief(rating.reason, 400)

#if critical != () {
  alert[
    *#counted(critical.len(), "critical note")*#if critical.len() > 2 [, of which the first two are:]
    #for each in critical.slice(0, calc.min(2, critical.len())) [\ #each.subject: #brief(each.text, 95)]
  ]
}
#if signature != none and signature.remarks != "" [*The engineer's remarks.* #brief(signature.remarks, 280)]

#if rating.elements != () and critical == () [ // There is room for one or the other.
  == #if rating.elements.len() > 5 [Worst elements] else [Elements]
  #figures(
    columns: (1fr,) * 5,
    size: 10pt,
    ..rating.elements.sorted(key: each => -each.level).slice(0, calc.min(5, rating.elements.len()))
      .map(each => (brief(each.name, 16), each.state, each.level)),
  )
]
#if data.findings != () [
  == Findings by condition state
  #listing(
    ("Kind", "1 Good", "2 Fair", "3 Poor", "4 Severe", "No state"),
    summary.by_state.map(((kind, ..counts)) => (kind, ..counts.zip((1, 2, 3, 4, 0)).map(((count, level)) => if count == 0 { dash } else { toned(level, grouped(count)) }))),
    columns: (2fr,) + (1fr,) * 5,
    align: (left,) + (center,) * 5,
  )
  == Worst findings
  #listing(
    ("Defect", "Kind", "State", "Size", "Where", "Photo"),
    data.findings.slice(0, calc.min(5, data.findings.len())).map(each => (
      strong(each.label), each.kind, toned(each.level, each.state),
      if each.on_site != "" { brief(each.on_site, 32) } else if each.max_width != dash { each.max_width + " wide" } else { each.extent },
      brief(data.photos.at(each.photo - 1).place, 24), photo-link(each.photo),
    )),
    columns: (16mm, 25mm, 22mm, 1.2fr, 1fr, 12mm),
  )
]

#let cautions = (
  (summary.unreviewed, [Findings that no person has reviewed: #summary.unreviewed. They are a model's suggestions, and some may be wrong.]),
  (gaps.len() + data.rejected_files.len(), [Photos that could not be assessed: #(gaps.len() + data.rejected_files.len()).]),
  (not-reached.len(), [Areas that were not reached: #not-reached.len().]),
  (summary.without_scale, [Photos with no scale: #summary.without_scale. Their sizes are in pixels (px), and cannot be compared with any limit.]),
).filter(((count, _)) => count > 0).map(array.last)
== Also in this report
#list(
  ..if growth != none { ([Since the last survey: #growth.tally.],) },
  rating.health,
  [#counted(seen.len(), "note") from the site, and #counted(data.actions.len(), "open action").],
  ..rebar-mentions(),
  ..cautions,
)

#pagebreak()
= Location
#if data.locator == none [No position is recorded for this structure.] else [
  #marked-map
  #small[The ring marks latitude and longitude #structure.position (WGS 84). Coasts, rivers and borders are from GSHHG, and are approximate.]
  #if data.plan != none {
    block(breakable: false)[
      #map-of("plan.png", data.plan, "Plan of the site")
      #small[
        The site. The structure is black. Blue dots show where the camera stood for #counted(data.plan.near, "photo"), by its own positioning.
        #if data.plan.far > 0 [Left out, as far from the site: #counted(data.plan.far, "photo").]
      ]
    ]
  }
]

= Element ratings
#block(sticky: true)[Suggested condition: *#rating.condition.* #typed(rating.reason) Soffit suggests; an engineer decides.]
#if rating.elements != () {
  listing(
    ("Element", "Material", "State", "Why"),
    rating.elements.map(each => (strong(typed(each.name)), each.material, toned(each.level, each.state), typed(each.reason))),
    columns: (1fr, 34mm, 24mm, 2.6fr),
  )
}
#if rating.quantities != () [
  == Quantities by condition state
  #block(sticky: true, rating.health)
  #listing(
    ("Element", "State 1", "State 2", "State 3", "State 4", "Not inspected", "Total"),
    rating.quantities.map(each => explained(
      (strong(typed(each.name)), ..each.states, each.not_inspected, each.total + " " + each.unit),
      if each.suggested != "" { "The findings suggest " + each.suggested + "." }, each.notes,
    )),
    columns: (1fr,) + (20mm,) * 4 + (26mm,) * 2,
    align: (left,) + (right,) * 6,
  )
  #small(rating.method)
]

#if growth != none { growth-section(growth) }

#let schedule-head = [
  = Defect schedule
  #block(sticky: true, if data.findings == () [No finding stands. #summary.description] else [
    The worst come first. Sizes in the columns are measured in the photo; what was measured or judged on site is under its row.
    M1 is a model version, named under _Method and limits_, with its confidence.
    #if not data.all_explained [The exports give the reason for every state.]
  ])
]
#if data.schedule_pages == () {
  schedule-head
  if data.findings != () { schedule(data.findings, photo-link) }
}
#for (index, (file, number)) in data.schedule_pages.enumerate() {
  page(background: image(file, page: number, width: 100%, alt: "Defect schedule"), if index == 0 { schedule-head })
}

#let criticality(each) = if each.is_critical {
  text(fill: warning, weight: "bold")[Critical, #if each.acknowledged_by == none [not yet acknowledged] else [acknowledged by #typed(each.acknowledged_by)]. ]
}
#if seen != () [
  = Notes from the site
  #block(sticky: true)[The inspector recorded these. Their states are the inspector's judgement.]
  #listing(
    ("Subject", "Element", "Judged state", "What was seen", "By", "Photo"),
    seen.map(each => (
      strong(each.subject), typed(each.element), toned(each.level, if each.level == 0 { "No state" } else { "State " + str(each.level) }),
      [#criticality(each)#typed(each.text)], typed(each.by), photo-link(each.photo),
    )),
    columns: (25mm, 1fr, 21mm, 3fr, 20mm, 11mm),
  )
]

#rebar-chapter()

= Actions
#if data.actions == () [No action is open for this structure.] else {
  listing(
    ("Action", "Defect", "Priority", "Owner", "Due", "Quantity", "Cost"),
    data.actions.map(each => explained(
      (
        strong(typed(each.title)), each.defect, if each.priority == "Urgent" { toned(3, each.priority) } else { each.priority },
        typed(each.owner), each.due, each.amount, typed(each.cost),
      ),
      if each.status != "Open" { each.status + "." }, typed(each.notes),
    )),
    columns: (2.6fr, 14mm, 15mm, 1fr, 32mm, 20mm, 22mm),
    align: (left,) * 5 + (right,) * 2,
  )
}

= Not assessed or not reviewed
#let unreviewed = data.photos.filter(photo => photo.unreviewed > 0)
#let left-out = (
  not-reached.map(each => (photo-link(each.photo), typed(each.element), [#criticality(each)Area not reached. #typed(each.text)]))
    + gaps.map(photo => (str(photo.number), typed(photo.name), typed(photo.text)))
    + data.rejected_files.map(file => ("", typed(file.name), typed("Could not be read. " + file.reason)))
    + data.unread_videos.map(video => ("", typed(video.name), typed("This video was not read in full. " + video.reason)))
    + unreviewed.map(photo => (photo-link(photo.number), typed(photo.name), counted(photo.unreviewed, "finding") + " not reviewed."))
)
#if left-out == () [No photo is unusable, no finding awaits review, and no area is recorded as not reached.] else [
  #block(sticky: true)[This report cannot say that any of these is sound.]
  #listing(("Photo", "File or element", "Why"), left-out, columns: (12mm, 1fr, 2.4fr))
]

#let close-up(each) = {
  let finding = by-id.at(each.finding)
  let width = calc.min(57mm, 41mm / each.aspect)
  scaled(each.file, width, each.aspect, each.bar, "Close-up of " + finding.label, over: (width, height) => if each.ring != none {
    place(top + left, dx: width * each.ring.at(0) - 11pt, dy: height * each.ring.at(1) - 11pt, circle(radius: 11pt, stroke: 0.6pt + yellow))
  })
  block(above: 3pt, text(7.5pt)[
    *#finding.label* #if finding.max_width != dash { finding.max_width } else { finding.extent } · #finding.state#if not each.is_native [ · reduced]
    #if finding.on_site != "" [\ #finding.on_site]
  ])
}
#if pictured != () [
  #pagebreak(weak: true)
  = Annotated photos
  #block(sticky: true)[
    #for kind in summary.by_state.map(array.first) { swatch(data.colours.at(kind), kind) }
    #small[Close-ups have the photo's own pixels, unless marked as reduced. A ring marks a crack's widest point.]
  ]
  #for photo in pictured [
    #let plate = data.plates.at(str(photo.number))
    #let (beside, below) = (plate.close_ups.slice(0, calc.min(2, plate.close_ups.len())), plate.close_ups.slice(calc.min(2, plate.close_ups.len())))
    #block(breakable: false, above: 1.5em)[
      #strong[Photo #photo.number: #typed(photo.name)]#if photo.place != "" [ · #typed(photo.place)] \
      #text(8.5pt, fill: if photo.status == "unusable" { warning } else { ink }, typed(photo.text))
      #block(above: 5pt, below: 5pt, grid(
        columns: (114mm, 57mm),
        gutter: 3mm,
        scaled(plate.file, calc.min(114mm, 92mm / plate.aspect), plate.aspect, plate.bar, photo.text),
        stack(spacing: 2mm, ..beside.map(close-up)),
        ..if below != () { (grid.cell(colspan: 2, grid(columns: (58.5mm, 58.5mm, 57mm), ..below.map(close-up))),) },
      ))
      #small[
        #if photo.taken != none [Taken #photo.taken.] Scale: #photo.scale.
        #if photo.finest_crack != none [Finest crack that it could show: about #photo.finest_crack.]
      ]
    ] #label("photo-" + str(photo.number))
  ]
]

#let clear = data.photos.filter(photo => photo.status == "clear")
#if clear != () [
  = Photos in which nothing was found
  #listing(
    ("Photo", "File", "Where", "Finest crack that it could show"),
    clear.map(photo => (
      str(photo.number), typed(photo.name), typed(photo.place), if photo.finest_crack == none { dash } else { "About " + photo.finest_crack },
    )),
    columns: (12mm, 1fr, 1fr, 48mm),
  )
]

#pagebreak(weak: true)
= Method and limits
#if data.models != () [
  Neural networks searched each photo. They miss some defects, above all faint hairlines, and can take a joint, a stain
  or a scratch for one. #if data.not_looked_for != "" [They did not look for #data.not_looked_for.] A photo shows neither
  depth nor delamination. Exposed rebar is suggested where rust lies inside a spall. Findings that a person rejected are left out.

  #for (index, model) in data.models.enumerate(start: 1) [*M#index* #h(0.5em) #typed(model) \ ]
]

A crack's width is read from the grey levels across it in the original pixels. Its greatest width is the 95th percentile
along its length. The ± figure combines a bound that held for nine in ten published gauge readings with an allowance for
the scale. Real sizes assume a flat surface, photographed square-on unless the scale came from the marker sheet. A gauge
reading, a taped size or the inspector's judgement sets a state in place of the photo, and is labelled so. A defect that
appears in several photos has one label, where they could be matched. This report does not assess load capacity.

== Rating rules
#block(sticky: true)[
  Where a measurement's error straddles a limit, both states are given and the worse one counts.
  The health index is 100 · Σ w (Q1 + 2/3 Q2 + 1/3 Q3) / Σ w Q, over what was inspected.
]
#listing(
  ("Rule", "Values", "Source"),
  rating.rules.map(each => (each.title, each.text, typed(each.source))),
  columns: (1fr, 3.2fr, 1.7fr),
)

= Signatures
#if signature == none {
  alert[*DRAFT.* No engineer has signed this report, and it may still change.]
}
#facts(("Entered by", data.inspector), ("Sent for review by", data.submitted_by))
#if signature != none {
  block(width: 100%, stroke: 0.8pt + accent, inset: 10pt, breakable: signature.remarks.len() > 1500)[
    I have reviewed this report, and accept it as the record of this survey.

    #facts(
      ("Engineer", strong(typed(signature.name))),
      ("Qualification", signature.qualification),
      ("Signed", [#signature.signed_at, from the account #typed(signature.account)]),
      ("Revision", str(signature.revision)),
      ("Reason for revision", signature.reason),
      ("Remarks", signature.remarks),
      ("Content SHA-256", text(7.5pt, signature.content_sha256)),
    )
  ]
  small[To check that a copy is unaltered, compare the file's own SHA-256 with the one in the survey's history in Soffit.]
}
#if data.earlier != () [
  == Earlier revisions
  #listing(
    ("Revision", "Signed by", "Signed", "Reason"),
    data.earlier.map(each => explained(
      (str(each.revision), typed(each.name), each.signed_at, typed(each.reason)),
      if each.sha256 != "" { "SHA-256 of its PDF: " + each.sha256 },
    )),
    columns: (16mm, 1fr, 48mm, 1.5fr),
  )
]
