// Rebar specimens, for a survey's report and for their own. `inspection/rebar/wording.py` supplies the words.
#import "style.typ": *

#let drawing(svg, alt) = image(bytes(svg), format: "svg", width: 100%, alt: alt)

#let end-of(specimen, cut) = block(breakable: false, {
  text(8.5pt)[*Cut #cut.number* #h(0.5em) #if cut.problem != "" { text(fill: warning)[Not measured] } else if cut.polar != "" { cut.loss } else [No scale]]
  block(above: 4pt, grid(
    columns: (1fr, 1fr),
    gutter: 1mm,
    box({
      image("end-" + str(specimen.id) + "-" + str(cut.number) + ".jpg", width: 100%, alt: "Cut " + str(cut.number))
      place(top + left, drawing(cut.overlay, "Outline of the sound steel"))
    }),
    if cut.polar != "" { drawing(cut.polar, "Loss round the bar") },
  ))
  block(above: 3pt, text(7pt, fill: muted)[
    #typed(cut.picture). #if cut.drawn_by == "" [The network's outline.] else [Outline by #typed(cut.drawn_by).]
    #if cut.scale != "" [#cut.scale.]
  ])
})

#let specimen-part(specimen) = [
  #block(breakable: false)[
    #text(weight: "bold", fill: tones.at(specimen.level).first())[#specimen.state.] #specimen.description
    #figures(size: 11pt, ..specimen.figures.enumerate().map(((index, (name, value))) => (name, value, if index == 0 { specimen.level } else { 0 })))
  ]
  #facts(..specimen.facts, ("Notes", specimen.notes))
  #for caution in specimen.cautions { alert(typed(caution)) }
  #if specimen.profile != "" { drawing(specimen.profile, "Section loss along the bar") }
  #if specimen.cuts != () {
    listing(
      ("Cut", "Position, " + data.rebar.unit, "Area", "Loss", "Least diameter", "Equivalent diameter", "Deepest pit"),
      specimen.cuts.map(cut => {
        let cells = (cut.area, cut.loss, cut.least_diameter, cut.equivalent_diameter, cut.deepest_pit)
        if cut.problem != "" { cells = (table.cell(colspan: 5, align: left, text(fill: warning, typed(cut.picture + ": " + cut.problem))),) }
        if cut.is_worst { cells = cells.map(strong) }
        (strong[#cut.number#if cut.is_worst [, governs]], cut.position, ..cells)
      }),
      columns: (21mm, 22mm, 1.6fr, 1.2fr, 1fr, 1fr, 1fr),
      align: (left,) + (right,) * 6,
      inset: (x, y) => (left: if x == 2 { 10pt } else { 4pt }, right: 4pt, y: 4.5pt),
    )
    grid(columns: (1fr, 1fr), gutter: 4mm, ..specimen.cuts.filter(cut => cut.close_up != none).map(end-of.with(specimen)))
  }
]

#let rebar-method() = small[
  A neural network outlines the sound steel in a picture of each cut end, and a person may change the outline. It was
  trained on synthetic ends, and has not been checked against weighed specimens. Loss is 1 − area / nominal area, and the
  worst cut governs; the bar may be thinner between two cuts. The ± figure combines allowances for the outline and the
  scale. In the plots the dashed circle is the nominal size, and the dot is the deepest pit below it. The yield force is the
  least area times the grade's yield strength, and is no assessment of the member. #data.rebar.rule
  #let models = data.rebar.specimens.map(each => each.models).flatten().dedup()
  #if models != () [Model: #typed(models.join(", ")).]
]

#let has-specimens = "rebar" in data and data.rebar.specimens != ()
#let rebar-mentions() = if has-specimens {
  ([The section loss of #counted(data.rebar.specimens.len(), "rebar specimen").],)
} else { () }
#let rebar-chapter() = if has-specimens [
  = Rebar section loss
  #for specimen in data.rebar.specimens [
    == Specimen #typed(specimen.name)
    #specimen-part(specimen)
  ]
  #rebar-method()
]
