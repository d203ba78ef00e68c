// The look that reports share. Data arrives as JSON, all of it plain text.
#let data = json(bytes(sys.inputs.data))
#let (ink, muted, rule, accent, warning, ground) = (
  "#16212e", "#566374", "#d5dce5", "#1a62c0", "#b4361c", "#f1f4f8",
).map(rgb)
#let dash = "\u{2013}"

#let (unbroken, han, kana) = ("[!-~]{18}", "\p{Han}", "[\p{Hiragana}\p{Katakana}\p{Hangul}]").map(regex)
// What a user typed. File names have no spaces to break at, and Chinese has its own forms of characters.
#let typed(words) = {
  let words = words.replace(unbroken, found => found.text + "\u{200b}")
  if words.contains(han) and not words.contains(kana) { text(lang: "zh", words) } else { words }
}
#let grouped(count) = str(count).clusters().rev().chunks(3).map(part => part.join()).join(",").rev()
#let counted(count, noun) = grouped(count) + " " + noun + if count != 1 { "s" }
#let small = text.with(8pt, fill: muted)

// Text and background, for no state and for states 1 to 4.
#let tones = (
  ("#566374", "#eceff3"), ("#17703f", "#e2f3e9"), ("#7a5200", "#fdf0cf"), ("#b4361c", "#fce6e1"), ("#ffffff", "#8f1d0b"),
).map(pair => pair.map(rgb))
#let level-of(condition) = ("Good": 1, "Fair": 2, "Poor": 3).at(condition, default: 0)
#let toned(level, words) = table.cell(fill: tones.at(level).last(), text(fill: tones.at(level).first(), weight: "semibold", words))

#let listing(titles, rows, ..options) = table(
  fill: (x, y) => if y == 0 { ground },
  ..options,
  table.header(..titles.map(title => text(8pt, weight: "semibold", fill: muted, title))),
  ..rows.flatten(),
)
// A table's row, with small print under it.
#let explained(cells, ..notes) = {
  let notes = notes.pos().filter(note => note not in ("", none))
  if notes == () { return cells }
  let note = notes.join([ ])
  (
    table.cell(rowspan: 2, breakable: repr(note).len() > 3000, cells.first()), // It keeps the two on one page.
    ..cells.slice(1),
    table.cell(colspan: cells.len() - 1, align: left, stroke: (top: none), inset: (top: 3pt), small(note)),
  )
}
#let facts(..pairs) = grid(
  columns: (36mm, 1fr),
  row-gutter: 0.8em,
  ..pairs.pos().filter(pair => pair.last() not in (none, "")).map(((name, value)) => (
    text(fill: muted, name), if type(value) == str { typed(value) } else { value },
  )).flatten(),
)
// Large figures side by side, each a name, a value and a level for its colour.
#let figures(..each, columns: auto, size: 13pt) = grid(
  columns: if columns == auto { (1fr,) * each.pos().len() } else { columns },
  gutter: 5pt,
  inset: 8pt,
  ..each.pos().map(((name, value, level)) => grid.cell(fill: if level == 0 { ground } else { tones.at(level).last() })[
    #small(name) \ #text(size, weight: "bold", fill: if level == 0 { ink } else { tones.at(level).first() }, value)
  ]),
)
#let alert(body) = block(width: 100%, fill: tones.at(3).last(), stroke: (left: 2.5pt + warning), inset: 8pt, body)

// A picture with its scale bar, and whatever `over` draws given its width and height.
#let scaled(file, width, aspect, bar, alt, over: (width, height) => none) = box(width: width, height: width * aspect, clip: true, {
  image(file, width: width, height: width * aspect, fit: "stretch", alt: alt)
  over(width, width * aspect)
  place(bottom + right, dx: -3pt, dy: -3pt, box(fill: white, inset: 2.5pt, stack(
    spacing: 2pt,
    text(6.5pt, bar.label),
    rect(width: width * bar.share, height: 2pt, fill: ink, stroke: none),
  )))
})
#let map-of(file, bar, alt, over: (width, height) => none) = layout(room => scaled(
  file, room.width, 860 / 1500, bar, alt,
  over: (width, height) => {
    over(width, height)
    place(top + left, rect(width: width, height: height, stroke: 0.5pt + rule))
    place(top + right, dx: -8pt, dy: 8pt, stack(spacing: 3pt, polygon(fill: ink, (4pt, 0pt), (8pt, 12pt), (4pt, 9pt), (0pt, 12pt)), text(9pt, weight: "bold")[N]))
  },
))
#let swatch(colour, name) = box[#box(width: 7pt, height: 7pt, radius: 2pt, fill: rgb(colour)) #name #h(0.8em)]
#let logo(height) = if data.style.logo != "" {
  let picture = image.with("logo.png", alt: "The owner's logo")
  context if measure(picture(height: height)).width > 4 * height { picture(width: 4 * height) } else { picture(height: height) }
}
#let codes-note = if data.has_codes {
  alert[Some characters have no font on the server that made this report. Each is printed as its Unicode number, in square brackets.]
}

#let report(title, running, standing, is-signed: false, body) = {
  set document(title: title)
  set text(9.5pt, font: ("Noto Sans", "Noto Sans Arabic", "Noto Sans CJK JP"), fill: ink)
  set par(leading: 0.6em, spacing: 1em)
  set page(
    paper: if data.style.paper == "letter" { "us-letter" } else { "a4" },
    margin: (x: 18mm, top: 22mm, bottom: 19mm),
    header: small(grid(
      columns: (1fr, auto),
      gutter: 1em,
      typed(running),
      [#text(fill: if is-signed { muted } else { warning }, weight: "bold", standing)#if data.style.synthetic { text(fill: warning, weight: "bold")[ · SYNTHETIC DEMO DATA] }],
    )),
    footer: small[Made with Soffit, #data.made #h(1fr) Page #context counter(page).display("1 of 1", both: true)],
  )
  set heading(numbering: (..numbers) => if numbers.pos().len() == 1 { str(numbers.pos().first()) })
  show heading.where(level: 1): set text(14pt, fill: accent)
  show heading.where(level: 1): set block(above: 1.8em, below: 0.9em)
  show heading.where(level: 2): set text(10.5pt)
  show heading.where(level: 2): set heading(numbering: none)
  show heading.where(level: 2): set block(above: 1.5em, below: 0.8em)
  set table(stroke: (x, y) => (top: 0.5pt + rule, bottom: if y == 0 { 0.5pt + rule }), inset: (x: 4pt, y: 4.5pt))
  show table: set text(8.5pt)
  body
}
