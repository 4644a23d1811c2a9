// A plain link cannot carry the key, so a file is fetched first and then handed to the browser.

import { el } from "../core/dom.js";
import { action } from "../core/submit.js";

const KEEP_MILLISECONDS = 60_000;
const MOST_BYTES_WITHOUT_ROWS = 250_000;
const FORMATS = { csv: "CSV", jsonl: "JSON Lines", parquet: "Parquet" };

export function download(label, fileName, fetchFile) {
  async function work() {
    // As plain bytes, so that an HTML file can never open with the dashboard's origin.
    const href = URL.createObjectURL(
      new Blob([await fetchFile()], { type: "application/octet-stream" }),
    );
    el("a", { href, download: fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_MILLISECONDS);
  }
  return action(label, { needs: "read", work });
}

export function tableDownloads(api, path, fileName, whyEmpty = "it has no rows") {
  async function fetchRows(format) {
    const file = await api.file(path, { format });
    if (file.size > MOST_BYTES_WITHOUT_ROWS) return file;
    // The other formats have a header even without rows.
    const lines = format === "jsonl" ? file : await api.file(path, { format: "jsonl" });
    if (!lines.size) throw new Error(`there is nothing to download, because ${whyEmpty}`);
    return file;
  }
  return Object.entries(FORMATS).map(([format, title]) =>
    download(title, `${fileName}.${format}`, () => fetchRows(format)),
  );
}
