// The manual's library, on graphql-js and graphql-http. It takes a port, and prints each request's body on stderr.
const { readFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { join } = require("node:path");
const { GraphQLError, buildSchema } = require("graphql");
const { createHandler } = require("graphql-http/lib/use/http");

const schema = buildSchema(readFileSync(join(__dirname, "../../docs/examples/graphql/library.graphql"), "utf8"));
const fail = (message, code) => {
  throw new GraphQLError(message, { extensions: { code } });
};
const books = [
  { id: "1", title: "Salt", genre: "NOVEL" },
  { id: "2", title: "Tides", genre: "POETRY", borrower: () => fail("only staff may know", "FORBIDDEN") },
];
const find = (id) => books.find((book) => book.id === id) ?? fail(`there is no book ${id}`, "NOT_FOUND");
const rootValue = {
  book: ({ id }) => find(id),
  books: ({ genre, first }) => books.filter((book) => !genre || book.genre === genre).slice(0, first),
  addBook: ({ input }) => {
    if (input.title === "Endless") return new Promise(() => {});
    if (!input.title) fail("a book needs a title", "BAD_USER_INPUT");
    return books[books.push({ id: String(books.length + 1), ...input }) - 1];
  },
  changeBook: ({ id, input }) => Object.assign(find(id), input),
};
const handle = createHandler({
  schema,
  rootValue,
  onSubscribe: (_, { query, variables }) => console.error(JSON.stringify({ query, variables })),
});

createServer((request, response) => {
  if (request.url !== "/graphql") return response.setHeader("content-type", "text/html").end("<h1>Welcome</h1>");
  if (request.headers.authorization !== "Bearer library-key") return response.writeHead(401).end("who are you?");
  handle(request, response);
}).listen(Number(process.argv[2]), "127.0.0.1", () => console.error("listening"));
