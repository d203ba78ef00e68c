// The survey report's section on change. `inspection/reports/growth.py` supplies it.
#import "style.typ": *

#let growth-section(growth) = [
  = Change since the last survey
  #block(sticky: true)[
    *Defects: #growth.tally.* Each was looked for in the pixels of an earlier photo, aligned with this survey's, on the surface
    that both show. Growth is a change beyond its error. A defect that was not seen keeps its state and quantity. A repair, a
    change in width alone, and growth that no finding covers count once a person confirms them.
  ]
  #facts(..growth.weather.map(((day, words)) => (day, "Weather: " + words)))
  #listing(
    ("Defect", "Status", "What the photos show", "Since"),
    growth.rows.map(each => (strong(each.label), toned(each.level, each.status), typed(each.text), each.since)),
    columns: (16mm, 34mm, 1fr, 30mm),
  )
  #if growth.more > 0 { small[And #grouped(growth.more) more, which are listed in Soffit.] }
  #for (index, each) in growth.rows.enumerate().filter(((_, each)) => each.scene != none) {
    block(breakable: false, above: 1.4em)[
      *#each.label: #lower(each.status).* #if each.scene.marks != () { small[What is new is ringed.] }
      #block(above: 5pt, grid(
        columns: (1fr, 1fr),
        gutter: 3pt,
        ..("before-marked", "after-marked").map(side => image("change-" + str(index) + "-" + side + ".jpg", width: 100%, alt: each.label)),
        small(each.since), small(growth.day),
      ))
    ]
  }
]
