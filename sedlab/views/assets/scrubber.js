// One request is under way at a time, and the latest wish replaces those that waited, so dragging never queues up.
export function render({ model, el }) {
  const PACE = 80, PATIENCE = 3000  // ms
  el.innerHTML = `<div class="spread">
    <button style="width: 70px"></button>
    <input type="range" min="1" aria-label="Position" style="flex: 1; accent-color: #2456c7">
    <output style="min-width: 150px; font-variant-numeric: tabular-nums"></output>
    <button>Live</button></div>`
  const [play, slider, caption, live] = el.firstChild.children
  play.hidden = live.hidden = Boolean(model.follows)
  let asked = 0, wish = null, held = false, playing = 0

  const seek = (where) => {
    wish = where
    if (Date.now() - asked < PATIENCE) return
    asked = Date.now()
    wish = null
    model.send_msg(where)
  }
  const pause = () => {
    playing = clearInterval(playing)
    play.textContent = "\u25b6 Play"
  }
  const advance = () => {
    if (asked) return
    const next = slider.valueAsNumber + Math.ceil(model.last / 500)
    if (next >= model.last) pause()
    seek(slider.value = Math.min(next, model.last))
  }
  const draw = () => {
    if (!held) slider.max = model.last
    if (!held && !asked) slider.value = model.step
    caption.textContent = model.caption
    live.className = model.live ? "chosen" : ""
  }
  const follow = ({ detail }) => {
    const step = Math.min(1 + Math.floor(detail.time / model.hop), model.last)
    if (detail.playhead === model.follows && step !== model.step) seek(step)
  }

  slider.oninput = () => { pause(); seek(slider.valueAsNumber < +slider.max ? slider.valueAsNumber : "live") }
  slider.onpointerdown = () => { held = true }
  slider.onpointerup = slider.onpointercancel = () => { held = false; draw() }
  live.onclick = () => { pause(); seek("live") }
  play.onclick = () => {
    if (playing) return pause()
    if (model.live) seek(slider.value = 1)
    playing = setInterval(advance, PACE)
    play.textContent = "Pause"
  }
  model.on("msg:custom", () => { asked = 0; wish === null ? draw() : seek(wish) })
  model.on(["step", "last", "live", "caption"], draw)
  window.addEventListener("sedlab:playhead", follow)
  model.on("remove", () => { pause(); window.removeEventListener("sedlab:playhead", follow) })
  pause()
  draw()
}
