export { disagg } from "./vitest/plugin.ts";
