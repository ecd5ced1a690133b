// Downloads the files that the page holds in packed form. Each is in the page once, however many links name it.
const fileAddresses = new Map();

async function addressOfFile(name) {
  if (!fileAddresses.has(name)) {
    const holder = [...document.querySelectorAll("#page-files li")].find((item) => item.dataset.name === name);
    const content = await unpack(holder.dataset.content).blob();
    // With a type of text, a browser might add an ending to the file's name.
    fileAddresses.set(name, URL.createObjectURL(new Blob([content], { type: "application/octet-stream" })));
  }
  return fileAddresses.get(name);
}

for (const link of document.querySelectorAll("a[data-file]")) {
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    const download = document.createElement("a");
    download.download = link.dataset.file;
    download.href = await addressOfFile(link.dataset.file);
    download.click();
  });
}
