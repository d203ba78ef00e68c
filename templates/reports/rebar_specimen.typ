// One rebar specimen's own report.
#import "style.typ": *
#import "rebar.typ": rebar-method, specimen-part
#let specimen = data.rebar.specimens.first()

#show: report.with(data.structure.name + ": " + specimen.name, data.structure.reference, "Not signed")

#grid(columns: (1fr, auto), gutter: 1em, [
  #text(10pt, fill: accent, weight: "bold", tracking: 0.1em)[REBAR SECTION LOSS]
  #block(above: 0.9em, text(19pt, weight: "bold", typed(specimen.name)))
  #block(above: 1em, text(11pt, fill: muted, typed(data.structure.name)))
], logo(14mm))
#codes-note
#specimen-part(specimen)

== Method and limits
#rebar-method()
