#let data = json(bytes(sys.inputs.data))
#let (width, height) = data.card.map(side => side * 1mm)
#set document(title: "Soffit marker sheet")
#set page(paper: data.paper, margin: (x: 10mm, y: 22mm))
#set align(center)

#let marker(cells) = {
  let step = data.side * 1mm / cells.len()
  // One path, so that no hairlines show between the squares.
  let squares = ()
  for (y, row) in cells.enumerate() {
    for (x, is-black) in row.enumerate().filter(cell => cell.last()) {
      squares += (
        curve.move((x * step, y * step)),
        ..((1, 0), (1, 1), (0, 1)).map(((right, down)) => curve.line(((x + right) * step, (y + down) * step))),
        curve.close(mode: "straight"),
      )
    }
  }
  curve(fill: black, ..squares)
}

#box(width: width, height: height, stroke: (paint: gray, thickness: 0.3pt, dash: "dashed"), {
  for each in data.markers {
    place(top + left, dx: each.at.first() * 1mm, dy: each.at.last() * 1mm, marker(each.cells))
  }
  place(center + top, dy: 18mm, text(20pt, weight: "bold")[Soffit scale])
  place(center + horizon, box(width: 100mm, height: 4mm, stroke: (x: 0.6pt), align(horizon, line(length: 100%, stroke: 0.6pt))))
  place(center + horizon, dy: 5mm)[100 mm]
})

#v(10mm)
#block(width: 150mm, align(left)[
  + Print at *100%* or “actual size”, on matt paper. Do not use “fit to page”.
  + Check with a ruler that the bar is *100 mm* long. If it is not, every measurement will be wrong by as much.
  + Cut along the dashed line, and glue the card to something stiff.
  + Hold or tape it flat on the surface beside the defect, with all four squares in the photo.

  Soffit finds the card by itself and corrects for perspective. The scale holds for the surface that
  the card lies on, and not for anything nearer or further away.
])
