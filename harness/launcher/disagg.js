#!/usr/bin/env node
// Runs from node_modules/@disagg-harness/launcher, three folders below the checkout.
await import(new URL("../../../dist/cli/main.js", import.meta.url).href);
