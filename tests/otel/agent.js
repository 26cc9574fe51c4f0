// An agent that knows nothing of Peaklog. All that is private in its trace holds the word SECRET.
// Usage: node agent.js protobuf|json. It prints its trace id.
import process from "node:process";

import { diag, DiagConsoleLogger, DiagLogLevel, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";

diag.setLogger(new DiagConsoleLogger(), DiagLogLevel.WARN);
const exporter = process.argv[2] === "json" ? new JsonExporter() : new ProtobufExporter();
const provider = new NodeTracerProvider({
  resource: resourceFromAttributes({ "service.name": "support-bot", "process.command_line": "bot SECRET" }),
  spanProcessors: [new BatchSpanProcessor(exporter)],
});
provider.register();
const tracer = trace.getTracer("SECRET-scope");

/**
 * @param {string} operation
 * @param {import("@opentelemetry/api").Attributes} attributes
 * @returns {import("@opentelemetry/api").Span}
 */
function step(operation, attributes) {
  return tracer.startSpan(`${operation} SECRET`, {
    attributes: { "gen_ai.operation.name": operation, ...attributes },
  });
}

tracer.startActiveSpan("answer SECRET", (root) => {
  const documents = [
    { id: "https://bot:SECRET@wiki.example/refunds?key=SECRET#SECRET", score: 0.9, content: "SECRET page" },
    { id: "policy-7", score: 0.4 },
  ];
  step("retrieval", {
    "gen_ai.data_source.id": "wiki",
    "gen_ai.retrieval.query.text": "SECRET question",
    "gen_ai.retrieval.documents": JSON.stringify(documents),
  }).end();

  step("chat", {
    "gen_ai.provider.name": "openai",
    "gen_ai.request.model": "gpt-4.1",
    "gen_ai.usage.input_tokens": 12,
    "gen_ai.response.finish_reasons": ["tool_calls"],
    "gen_ai.input.messages": "SECRET prompt",
    "SECRET.as.a.key": true,
    "cut.in.an.emoji": "SECRET \u{1f600}".slice(0, -1),
    "odd.numbers": [NaN, Infinity, -1, 2 ** 62, 1e21],
  }).end();

  const tool = step("execute_tool", { "gen_ai.tool.name": "refund", "gen_ai.tool.call.arguments": "SECRET" });
  tool.recordException(new Error("SECRET exception"));
  tool.setStatus({ code: SpanStatusCode.ERROR, message: "SECRET status" }).end();

  step("invoke_agent", { "gen_ai.agent.name": "reviewer" }).end();
  root.end();
  process.stdout.write(`${root.spanContext().traceId}\n`);
});

await provider.forceFlush();
await provider.shutdown();
