// Asks for an update, waits for the answer, rests, and asks again. A hidden or closed page asks nothing.
export function render({ model, el }) {
  const PATIENCE = 5000  // ms to wait for an answer that may be lost
  let timer
  const later = (delay) => {
    clearTimeout(timer)
    if (model.beating) timer = setTimeout(beat, delay)
  }
  const beat = () => {
    if (document.hidden || !el.isConnected) return later(500)
    model.send_msg("beat")
    later(PATIENCE)
  }
  model.on("msg:custom", (rest) => later(1000 * rest))
  model.on("beating", () => later(0))
  model.on("remove", () => clearTimeout(timer))
  later(0)
}
