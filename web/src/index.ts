export { audit } from "./audit/audit.js";
export { auditPack } from "./audit/pack.js";
export { Client } from "./client/client.js";
export { ClientError } from "./client/error.js";
export { verify } from "./verify.js";

export type { AuditCode } from "./audit/fault.js";
export type { AuditOptions } from "./audit/options.js";
export type { PackOptions, PackReport } from "./audit/pack.js";
export type { AuditReport } from "./audit/report.js";
export type { Bytes } from "./bytes.js";
export type { Acted, ClientOptions, Ended, Fields, Read, Recorded } from "./client/client.js";
export type { RunEvent } from "./event.js";
export type { Code } from "./fault.js";
export type { VerifyOptions } from "./options.js";
export type { Report, Verdict } from "./report.js";
export type { SeenEvent } from "./run.js";
