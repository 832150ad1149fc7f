export function render({ model, el }) {
  const draw = () => { el.innerHTML = model.content }
  const choose = (event) => {
    const target = event.target.closest("[data-key]")
    if (target) model.send_msg(target.dataset.key)
  }
  // A click needs its element to outlive the press, and live content does not.
  el.addEventListener("pointerdown", (event) => event.button === 0 && choose(event))
  el.addEventListener("keydown", (event) => event.key === "Enter" && choose(event))
  el.addEventListener("input", ({ target }) => model.send_msg([target.name, target.value]))
  model.on("content", draw)
  draw()
}
