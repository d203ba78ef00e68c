// Marking the road area: four corners, dragged or moved with the arrow keys.

const marking = document.getElementById("marking");
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

if (marking) {
  const state = JSON.parse(document.getElementById("state").textContent);
  const [input, which] = ["id_corners", "which"].map((id) => document.getElementById(id));
  const corners = JSON.parse(input.value || "null") ?? state.corners;
  const handles = [...marking.querySelectorAll(".corner")];

  function draw() {
    input.value = JSON.stringify(corners);
    marking.querySelector("polygon").setAttribute("points", corners.join(" "));
    marking.querySelector(".outside").setAttribute("d", `M0,0H1V1H0Z M${corners.join("L")}Z`);
    handles.forEach(({ style }, index) => ([style.left, style.top] = corners[index].map((share) => `${100 * share}%`)));
  }
  function move(index, to) {
    corners[index] = to.map((share) => Number(Math.min(1, Math.max(0, share)).toFixed(4)));
    draw();
  }
  handles.forEach((handle, index) => {
    handle.addEventListener("pointerdown", ({ pointerId }) => handle.setPointerCapture(pointerId));
    handle.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
      const { left, top, width, height } = marking.querySelector("img").getBoundingClientRect();
      if (handle.hasPointerCapture(pointerId)) move(index, [(clientX - left) / width, (clientY - top) / height]);
    });
    handle.addEventListener("keydown", (event) => {
      if (!STEPS[event.key]) return;
      event.preventDefault();
      move(index, corners[index].map((share, axis) => share + STEPS[event.key][axis] * (event.shiftKey ? 0.02 : 0.002)));
    });
  });
  const showFrame = () => (marking.querySelector("img").src = `/api/v1/road-frames/${state.frames[which.value]}/whole.jpg`);
  which.addEventListener("input", showFrame);
  showFrame();
  draw();
}
