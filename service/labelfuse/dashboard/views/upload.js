import { uploading } from "../upload/steps.js";

export const load = async () => ({});

export const draw = (_data, page) => uploading("Upload a file", page);
