// The quantities form: what is left as not inspected, and the two ways of filling in a row.

const form = document.getElementById("quantities");
const tidy = (number) => Number(number.toFixed(4));
// 1,250 and 1.250 are refused as doubtful when saved, so neither is guessed at here.
const read = ({ value }) => (/^[1-9]\d{0,2}[.,]\d{3}$/.test(value.trim()) ? NaN : Number(value.replace(",", ".")));
const typable = (number) => String(tidy(number)).replace(/\.\d{3}$/, "$&0");
let isEdited = false;

for (const row of form.querySelectorAll("[data-total]")) {
  const boxes = [...row.querySelectorAll("[inputmode]")];
  const output = row.querySelector("output");
  const left = (counted) => tidy(counted.reduce((rest, box) => rest - read(box), Number(row.dataset.total)));
  const show = () => {
    const rounding = Math.min(0.02, row.dataset.total / 200); // Saving absorbs this much.
    const rest = Math.abs(left(boxes)) <= rounding ? 0 : left(boxes);
    output.value = Number.isNaN(rest) ? "?" : rest < 0 ? `${-rest} too many` : rest;
    output.className = rest > 0 ? "left-out" : rest === 0 ? "" : "over";
  };
  row.addEventListener("input", show);
  row.addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.fill === "suggested") {
      row.dataset.suggested.split("|").forEach((amount, index) => {
        if (amount && !boxes[index].readOnly) boxes[index].value = amount;
      });
    } else if (dataset.fill === "rest" && left(boxes.slice(1)) >= 0) {
      boxes[0].value = typable(left(boxes.slice(1)));
    }
    if (dataset.fill) row.dispatchEvent(new Event("input", { bubbles: true }));
  });
  show();
}

form.addEventListener("input", () => (isEdited = true));
form.addEventListener("submit", () => (isEdited = false));
addEventListener("beforeunload", (event) => isEdited && event.preventDefault());
