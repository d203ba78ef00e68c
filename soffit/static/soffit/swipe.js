// The earlier photo slides over the later one.

const swipe = document.getElementById("swipe");
swipe?.addEventListener("input", ({ target }) => swipe.style.setProperty("--at", `${target.value}%`));
document.getElementById("ring")?.addEventListener("click", ({ target }) => {
  const wasMarked = target.ariaPressed === "true";
  for (const picture of swipe.querySelectorAll("img")) picture.src = picture.src.replace(/(-marked)?\.jpg/, wasMarked ? ".jpg" : "-marked.jpg");
  target.ariaPressed = !wasMarked;
});
