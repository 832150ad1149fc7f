// Plays one excerpt while the next is fetched, and moves the playhead without asking the server.
export function render({ model, el, view }) {
  el.innerHTML = '<div class="spread" style="justify-content: start"><button></button><span class="muted"></span></div>'
  const [button, label] = el.firstChild.children
  let current = null, next = null, frame = 0

  const clock = (time) => `${Math.floor(time / 60)}:${(time % 60).toFixed(1).padStart(4, "0")}`
  const movePlayhead = (time) => {
    const playhead = model.playhead && view.model.document.get_model_by_name(model.playhead)
    if (playhead) playhead.setv({ location: time }, { sync: false })
  }
  const follow = () => {
    const time = current.start + current.audio.currentTime
    label.textContent = `${clock(time)}  ${current.title}`
    movePlayhead(time)
    window.dispatchEvent(new CustomEvent("sedlab:playhead", { detail: { playhead: model.playhead, time } }))
    frame = setTimeout(follow, 33)
  }
  const stop = () => {
    clearTimeout(frame)
    current?.audio.pause()
    current = next = null
    button.textContent = "\u25b6 Listen"
    button.dataset.state = "stopped"
    label.textContent = ""
    movePlayhead(null)
  }
  const play = (excerpt) => {
    stop()
    current = excerpt
    el.querySelector("audio")?.remove()
    el.append(excerpt.audio)
    excerpt.audio.onplaying = () => { button.dataset.state = "playing" }
    excerpt.audio.onended = () => (next ? play(next) : excerpt.more || stop())
    excerpt.audio.play().catch((error) => {
      if (current !== excerpt) return
      stop()
      label.textContent = `The browser would not play this (${error.name}).`
    })
    button.textContent = "\u25a0 Stop"
    if (excerpt.more) model.send_msg("more")
    follow()
  }

  model.on("msg:custom", (excerpt) => {
    if (!excerpt.flac) return stop()
    excerpt.audio = new Audio(`data:audio/flac;base64,${excerpt.flac}`)
    if (excerpt.first || current?.audio.ended) play(excerpt)
    else if (current) next = excerpt
  })
  model.on("remove", stop)
  button.onclick = () => (current ? stop() : model.send_msg("listen"))
  stop()
}
