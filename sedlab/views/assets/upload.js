const CHUNK = 2 ** 20

// Sends a file's name and size, then a chunk each time that the server asks for the next.
export function render({ model, el }) {
  el.innerHTML = '<button>Upload a file</button><input type="file" accept="audio/*" hidden>'
  const [button, input] = el.children
  let file = null
  button.onclick = () => input.click()
  input.onchange = () => {
    if (!input.files.length) return
    file = input.files[0]
    input.value = ""
    model.send_msg({ name: file.name, size: file.size })
  }
  model.on("msg:custom", (start) => {
    const [source, reader] = [file, new FileReader()]
    reader.onload = () => source === file && model.send_msg({ start, data: reader.result.split(",").pop() })
    reader.readAsDataURL(source.slice(start, start + CHUNK))
  })
}
