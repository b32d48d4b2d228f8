// The supervisor of one Pod. The first Pod's also runs the job script, and sends the job's folder to the runner.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, cpSync, mkdirSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  CARRIER_BYTES,
  FRAME,
  POD_FILES,
  POD_OUTPUT,
  POD_RESULTS,
  type PodSetup,
  SETUP_FILE,
} from "../../support/pod-layout.ts";
import { STATE } from "./files.ts";
import { hideInOutput } from "./hide.ts";
import { Leader } from "./leader.ts";
import { Member } from "./member.ts";
import { mirrorLogs } from "./mirror.ts";
import { packOutput } from "./pack.ts";
import { openPipe, type Pipe } from "./pipes.ts";

const TERMINATED = 143;
const { env } = process;
const setup: PodSetup = JSON.parse(readFileSync(join(POD_FILES, SETUP_FILE), "utf8"));
const node = Number(env.DISAGG_NODE);
const secrets = setup.hiddenVariables.flatMap((name) => env[name] ?? []);
let onTerminate = (): void => process.exit(TERMINATED);

async function runScript(leader: Leader): Promise<number> {
  console.log(`waiting for ${setup.nodes} Pods`);
  const pods = await leader.gather();
  if (!pods) {
    console.log("a Pod left before all had started");
    return 1;
  }
  const log = openSync(join(POD_OUTPUT, "job.log"), "a");
  const script = spawn("bash", [join(POD_FILES, "job.sh")], {
    env: {
      ...env,
      DISAGG_NODE_NAMES: pods.map(({ nodeName }) => nodeName).join(" "),
      DISAGG_ADDRESSES: pods.map(({ address }) => address).join(" "),
    },
    stdio: ["ignore", log, log],
  });
  onTerminate = () => void script.kill("SIGTERM");
  const [status] = await once(script, "exit");
  return status ?? TERMINATED;
}

function keepCopy(): void {
  const folder = join(POD_RESULTS, "disagg", env.DISAGG_JOB_ID ?? "");
  try {
    cpSync(POD_OUTPUT, folder, { recursive: true, filter: (path) => path !== join(POD_OUTPUT, ".tools") });
  } catch (error) {
    console.log(`job.log| [disagg] no copy is kept on the result claim: ${(error as Error).message}`);
  }
}

async function lead(leader: Leader, closeContainers: () => Promise<unknown>, carriers: Pipe[]): Promise<number> {
  const stopMirror = mirrorLogs(secrets);
  const status = await runScript(leader);
  await leader.dismiss();
  await closeContainers();
  stopMirror();
  await hideInOutput(secrets);
  if (setup.keepsCopy) keepCopy();
  const { archive, isWhole } = await packOutput(setup);
  for (const [index, carrier] of carriers.entries()) {
    const slice = archive.subarray(index * CARRIER_BYTES, (index + 1) * CARRIER_BYTES);
    carrier.write(`${FRAME.open}${slice.toString("base64")}${FRAME.close}\n`);
  }
  return status || (isWhole ? 0 : 1);
}

async function main(): Promise<number> {
  process.on("SIGTERM", () => onTerminate());
  // The Pod's containers may run as different users.
  process.umask(0);
  mkdirSync(STATE, { recursive: true });
  for (const agent of readdirSync(POD_FILES).filter((name) => name.endsWith(".mjs"))) {
    copyFileSync(join(POD_FILES, agent), join(STATE, agent));
  }
  const leader = node === 0 ? new Leader(setup.nodes, env.DISAGG_TOKEN ?? "") : undefined;
  const containers = new Map(
    await Promise.all(setup.containers.map(async (name) => [name, await openPipe(name)] as const)),
  );
  const carriers = await Promise.all(setup.carriers.map(openPipe));
  const close = (pipes: Iterable<Pipe>): Promise<unknown> => Promise.all([...pipes].map((pipe) => pipe.close()));

  const served = new Member(node, containers, secrets).serve(setup, env);
  // The other Pods end well whatever became of the job: the first one speaks for it.
  const status = leader ? await lead(leader, () => close(containers.values()), carriers) : await served.then(() => 0);
  await close([...containers.values(), ...carriers]);
  return status;
}

process.exit(await main());
