// Having the service read a file, and then storing what it read.

import { projectApi } from "../core/api.js";
import { redraw } from "../core/page.js";

// As in the service, which has the last word. Checked here too, so that nothing is sent in vain.
export const MOST_MEBIBYTES = 10;

async function encoded(file) {
  const fits = (blob) => blob.size <= MOST_MEBIBYTES * 2 ** 20;
  const packed = () =>
    new Response(file.stream().pipeThrough(new CompressionStream("gzip"))).blob();
  const content = fits(file) || file.size > 10 * MOST_MEBIBYTES * 2 ** 20 ? file : await packed();
  if (!fits(content))
    throw new Error(`${file.name} is too large; split it, or use the command labelfuse import`);
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.onload = resolve;
    reader.onerror = () => reject(new Error(`${file.name} cannot be opened; choose it again`));
    reader.readAsDataURL(new Blob([content]));
  });
  return { name: file.name, content: reader.result.split(",")[1] ?? "" };
}

export async function read(upload, api) {
  const { file, gold, options, kinds } = upload;
  upload.asked = null;
  const asked = request(upload);
  const body = { file: await encoded(file), gold: gold && (await encoded(gold)), options, kinds };
  upload.reading = await api.post("uploads", body, { takesLong: true });
  Object.assign(upload, { asked, stored: 0, isSetUp: false });
  upload.showsMore ||= Boolean(upload.reading.refusal);
}

const request = ({ options, kinds }) =>
  JSON.stringify([options, Object.entries(kinds).filter(([, one]) => Object.keys(one).length)]);

// Whether what is shown is what the present files and corrections give.
export const isFresh = (upload) => upload.asked === request(upload);

// After a failure, a second call goes on where the first stopped.
export async function store(upload, name, { project, api }) {
  const { settings, posts } = upload.reading;
  if (!upload.isSetUp && settings)
    await (project ? api.whole.change(settings) : api.post("projects", { name, ...settings }));
  Object.assign(upload, { isSetUp: true, name });
  for (const { route, question, body } of posts.slice(upload.stored)) {
    await projectApi(name, question).post(route, body, { takesLong: true });
    upload.stored += 1;
    redraw();
  }
}
