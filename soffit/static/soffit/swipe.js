// The earlier photo slides over the later one.

const swipe = document.getElementById("swipe");
swipe?.addEventListener("input", ({ target }) => swipe.style.setProperty("--at", `${target.value}%`));
document.getElementById("ring")?.addEventListener("click", ({ target }) => {
  const marked = document.getElementById("marked");
  marked.hidden = !marked.hidden;
  target.ariaPressed = !marked.hidden;
});
