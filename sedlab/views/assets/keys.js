export function render({ model, view }) {
  const press = (event) => {
    const typing = event.composedPath()[0].matches?.("input, select, textarea, [contenteditable], [role=slider]")
    const away = document.querySelector(".jp-Notebook") && !view.root.el.matches(":hover")
    const hidden = !view.el.getClientRects().length
    const modified = event.ctrlKey || event.metaKey || event.altKey
    if (typing || away || modified || hidden || !model.names.includes(event.key)) return
    event.preventDefault()
    event.stopImmediatePropagation()
    model.send_msg(event.key)
  }
  window.addEventListener("keydown", press, true)
  model.on("remove", () => window.removeEventListener("keydown", press, true))
}
