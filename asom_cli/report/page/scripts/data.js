// The page data, with its compressed arrays decoded. A matrix is an array of its rows.

async function decodeArray({ dtype, shape, zlib }) {
  const text = atob(zlib);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const values = new { i4: Int32Array, f4: Float32Array, f8: Float64Array }[dtype](await new Response(stream).arrayBuffer());
  const rowLength = values.length / shape[0];
  return shape.length === 1 ? values : range(shape[0]).map((row) => values.subarray(row * rowLength, (row + 1) * rowLength));
}

async function decodeArrays(parent) {
  for (const [key, child] of Object.entries(parent)) {
    if (child && typeof child === "object") parent[key] = await (child.zlib ? decodeArray(child) : decodeArrays(child));
  }
  return parent;
}

const data = await decodeArrays(JSON.parse(getElement("page-data").textContent));
const { maps, palette, rows } = data;
const clusteredMap = maps.length - 1;
const neurons = range(data.positions.length);
const sampleNoun = data.fit ? "row" : "sample";
const listsAllRows = rows.ids.length === data.objects;
const outlierRows = new Set(rows.far);

const variables = data.variables.name.map((name, index) => {
  const [kind, role, column, rule, mean, centre, scale] =
    ["kind", "role", "column", "rule", "mean", "centre", "scale"].map((key) => data.variables[key][index]);
  const label = column ? `${column} = ${name}` : name;
  return { index, name, kind, role, column, rule, mean, centre, scale, label, isCircular: rule === "circular" };
});
const levelsByColumn = Map.groupBy(variables.filter(({ kind }) => kind === "level"), ({ column }) => column);
const labelLevels = variables.filter(({ role }) => role === "label");
const valuesByColumn = new Map(rows.columns.map(({ name }, index) => [name, rows.cells[index]]));
