import type { Report } from "../backends/contract.ts";
import { addressOf } from "../backends/worker.ts";
import type { GeneratedFile } from "../model/plan.ts";
import type { Nginx } from "../model/serving.ts";
import { joinText, OUTPUT, type PortRef, type Text, text } from "../model/text.ts";

const CONFIG_FILE = "nginx.conf";
const OPEN_FILES = 1_048_576;
const TEMP_PATHS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

export interface NginxProcess {
  argv: Text[];
  prelude: string[];
  file: GeneratedFile;
}

/** nginx on `port`, spreading requests over `upstreams`. It must be started in a folder that it may write to. */
export function launchNginx(nginx: Nginx, port: PortRef, upstreams: PortRef[]): NginxProcess {
  const header = nginx.affinityHeader && `$http_${nginx.affinityHeader.toLowerCase().replaceAll("-", "_")}`;
  const lines: (Text | false | undefined)[] = [
    "worker_processes auto;",
    nginx.raiseUlimit && `worker_rlimit_nofile ${OPEN_FILES};`,
    "pid nginx.pid;",
    "error_log stderr;",
    "events {",
    "  worker_connections 65535;",
    "  multi_accept on;",
    "}",
    "http {",
    "  access_log off;",
    "  client_max_body_size 45m;",
    `  keepalive_timeout ${nginx.keepaliveTimeout};`,
    // A distribution's build keeps these where only root may write.
    ...TEMP_PATHS.map((kind) => `  ${kind}_temp_path ${kind};`),
    // Requests without the header are spread out, not all sent to one frontend.
    header && `  map ${header} $affinity {\n    "" $request_id;\n    default ${header};\n  }`,
    "  upstream frontends {",
    header && "    hash $affinity consistent;",
    ...upstreams.map((upstream) => text`    server ${addressOf(upstream)};`),
    "    keepalive 512;",
    `    keepalive_timeout ${nginx.keepaliveTimeout};`,
    "  }",
    "  server {",
    text`    listen ${port};`,
    "    location / {",
    "      proxy_pass http://frontends;",
    "      proxy_http_version 1.1;",
    '      proxy_set_header Connection "";',
    "      proxy_buffering off;",
    "      proxy_read_timeout 24h;",
    "      proxy_send_timeout 24h;",
    "    }",
    "  }",
    "}\n",
  ];
  const content = joinText(
    lines.filter((line): line is Text => Boolean(line)),
    "\n",
  );
  return {
    argv: ["nginx", "-p", "./", "-c", text`${OUTPUT}/${CONFIG_FILE}`, "-g", "daemon off;"],
    prelude: ['PATH="$PATH:/usr/sbin"', ...(nginx.raiseUlimit ? [`ulimit -n ${OPEN_FILES}`] : [])],
    file: { name: CONFIG_FILE, content },
  };
}

export function checkNginx({ affinityHeader, keepaliveTimeout }: Nginx, report: Report): void {
  if (affinityHeader !== undefined && !/^[\w-]+$/.test(affinityHeader)) {
    report.error("frontend.nginx_session_affinity_header", "expected a header's name: letters, digits, - and _");
  }
  if (!/^(\d+(ms|[smhdwMy])?)+$/.test(keepaliveTimeout)) {
    report.error(
      "frontend.nginx_keepalive_timeout",
      `expected a time such as 600s, got ${JSON.stringify(keepaliveTimeout)}`,
    );
  }
}
