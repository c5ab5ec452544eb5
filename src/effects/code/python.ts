import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/python";
import {
  assignment,
  builtInCall,
  call,
  childrenOf,
  choice,
  collection,
  commaSeparated,
  type Expression,
  type Item,
  member,
  NOTHING,
  type Nodes,
  name,
  operation,
  parseTree,
  sequence,
  splitAt,
  template,
  text,
  unescaped,
  whileLoop,
} from "./syntax.ts";

/** The parser takes the bracket in `with (folder / name).open()` for the start of a list of items. */
const WITH_BRACKET = /\bwith (?=\((?:[^()\n]|\([^()\n]{0,200}\)){0,200}\)\.)/g;

/** Reduces Python to expressions. After a syntax error it reads on, since documents show fragments. */
export const parsePython = (source: string): Expression =>
  new PythonReader(source).read(parseTree(parser, source.replace(WITH_BRACKET, "with+")));

class PythonReader {
  readonly #source: string;
  /** Names that a `global` or `nonlocal` statement has listed. */
  readonly #shared = new Set<string>();

  constructor(source: string) {
    this.#source = source;
  }

  read(node: SyntaxNode | undefined): Expression {
    if (!node) return NOTHING;
    const children = childrenOf(node);
    const [first, second, third] = children;
    switch (node.name) {
      case "VariableName":
        // Python takes `ｅxec` for `exec`.
        return name(this.#written(node).normalize("NFKC"));
      case "PropertyName":
      case "Number":
      case "Boolean":
        return text(this.#written(node).normalize("NFKC"));
      case "String":
      case "FormatString":
        return this.#string(node, children);
      case "ContinuedString":
        return operation("concat", this.#each(children));
      case "MemberExpression":
        return this.#member(node, children);
      case "CallExpression":
        return call(this.read(first), this.#items(childrenOf(second)), node);
      case "BinaryExpression":
        return operation(this.#written(second), [this.read(first), this.read(children.at(-1))]);
      case "UnaryExpression":
        // The sign that was put in the place of the space after `with`.
        if (this.#written(first) === " ") return this.read(second);
        return second?.name === "Number"
          ? text(this.#written(node))
          : operation(this.#written(first), [this.read(second)]);
      case "ConditionalExpression":
        return sequence([this.read(third), choice([this.read(first), this.read(children.at(-1))])]);
      case "TupleExpression":
      case "ArrayExpression":
      case "SetExpression":
      case "DictionaryExpression":
        return collection(this.#items(children));
      case "ComprehensionExpression":
      case "ArrayComprehensionExpression":
      case "SetComprehensionExpression":
      case "DictionaryComprehensionExpression":
        return this.#comprehension(children);
      case "AssignStatement":
      case "NamedExpression":
        return splitAt(children, "AssignOp")
          .map((side) => this.#tuple(side))
          .reduceRight((value, target) => this.#assignment(target, value));
      case "UpdateStatement": {
        const operands = [this.read(first), this.#tuple(children.slice(2))];
        return this.#assignment(this.read(first), operation(this.#written(second).slice(0, -1), operands));
      }
      case "ScopeStatement":
        for (const variable of children) this.#shared.add(this.#written(variable));
        return NOTHING;
      case "ImportStatement":
        return this.#import(node, children);
      case "WithStatement":
        return sequence(commaSeparated(children).map((part) => this.#withClause(part)));
      case "ForStatement": {
        const body = children.findIndex((child) => child.name === "Body");
        return this.#loop(children.slice(0, body), sequence(this.#each(children.slice(body))));
      }
      case "WhileStatement":
        return whileLoop(this.#each(children), this.#written(node), node);
      case "IfStatement":
      case "TryStatement":
      case "MatchBody":
        return choice(this.#each(children));
      case "FunctionDefinition":
      case "ClassDefinition":
        return assignment(name(this.#definedName(children)), this.#definition(node));
      case "LambdaExpression":
        return this.#function(second, { type: "return", value: this.read(children.at(-1)) });
      case "ReturnStatement":
        return { type: "return", value: this.#tuple(children.slice(1)) };
      case "YieldStatement":
      case "YieldExpression":
        return { type: "return", value: collection([{ value: this.read(children.at(-1)) }]) };
      case "RaiseStatement":
      case "PrintStatement":
        return builtInCall("print", this.#each(children), node);
      default:
        return sequence(this.#each(children));
    }
  }

  #written(node: SyntaxNode | undefined): string {
    return node ? this.#source.slice(node.from, node.to) : "";
  }

  #each(nodes: Nodes): Expression[] {
    return nodes.map((node) => this.read(node));
  }

  #assignment(target: Expression, value: Expression): Expression {
    return assignment(target, value, target.type !== "name" || !this.#shared.has(target.name));
  }

  /** One expression, or several with commas and no brackets. */
  #tuple(nodes: Nodes): Expression {
    return nodes.some((node) => node.name === ",") ? collection(this.#items(nodes)) : this.read(nodes.at(-1));
  }

  #items(nodes: Nodes): Item[] {
    if (nodes.some((node) => node.name === "for")) return [{ value: this.#comprehension(nodes) }];
    return commaSeparated(nodes).map(([first, second, third]) => {
      if (first?.name === "*" || first?.name === "**") return { value: this.read(second), spread: true };
      if (!third) return { value: this.read(first) };
      return { key: second?.name === ":" ? this.read(first) : text(this.#written(first)), value: this.read(third) };
    });
  }

  #string(node: SyntaxNode, children: Nodes): Expression {
    const [opening = "", prefix = "", quote = ""] = /^(\w*)('''|"""|.)/.exec(this.#written(node)) ?? [];
    const literal = (from: number, to: number): string => {
      const written = this.#source.slice(from, to);
      const plain = node.name === "FormatString" ? written.replace(/([{}])\1/g, "$1") : written;
      return /r/i.test(prefix) ? plain : unescaped(plain);
    };
    const inside = { from: node.from + opening.length, to: node.to - quote.length };
    const holes = children.filter((child) => child.name === "FormatReplacement");
    return template(inside, holes, literal, (hole) => this.read(childrenOf(hole)[0]));
  }

  #member(node: SyntaxNode, [object, ...rest]: Nodes): Expression {
    const last = rest.at(-1);
    const [index] = last?.name === "Subscript" ? childrenOf(last) : [last];
    if (index?.name !== "Slice") return member(this.read(object), this.read(index));
    const [from, to, step] = splitAt(childrenOf(index), ":").map(([bound]) => bound);
    const bounds = [from ? this.read(from) : text("0"), ...(to ? [this.read(to)] : [])];
    const method = member(this.read(object), text(this.#written(step) === "-1" ? "reverse" : "slice"));
    return call(
      method,
      bounds.map((value) => ({ value })),
      node,
    );
  }

  /** `header` runs from `for` to the end of what is looped over, and may go on with conditions. */
  #loop(header: Nodes, body: Expression): Expression {
    const [target = [], over = []] = splitAt(header, "in");
    const [source = [], ...conditions] = splitAt(over, "if");
    return {
      type: "loop",
      target: this.#tuple(target.filter((node) => node.name !== "for" && node.name !== "async")),
      over: this.#tuple(source),
      body: sequence([...this.#each(conditions.flat()), body]),
    };
  }

  #comprehension(nodes: Nodes): Expression {
    const [element = [], ...headers] = splitAt(nodes, "for");
    const body = element.length > 2 ? collection(this.#items(element)) : this.read(element[0]);
    return headers.reduceRight((inner, header) => this.#loop(header, inner), body);
  }

  #withClause(nodes: Nodes): Expression {
    const [before = [], [target, ...after] = []] = splitAt(nodes, "as");
    const opened = sequence(this.#each(before));
    return target ? sequence([assignment(this.read(target), opened), ...this.#each(after)]) : opened;
  }

  #import(node: SyntaxNode, children: Nodes): Expression {
    const [from = [], imported = []] = splitAt(children, "import");
    const dotted = (nodes: Nodes): string => nodes.map((part) => this.#written(part)).join("");
    const load = (module: string): Expression => builtInCall("import", [text(module)], node);
    const bindings = commaSeparated(imported).map((group) => {
      const [path = "", alias] = splitAt(group, "as").map(dotted);
      if (from.length > 0) {
        const module = load(dotted(from.slice(1)));
        return assignment(name(alias ?? path), path === "*" ? module : member(module, text(path)));
      }
      const [top = ""] = path.split(".");
      return assignment(name(alias ?? top), load(alias ? path : top));
    });
    return sequence(bindings);
  }

  #definedName(children: Nodes): string {
    return this.#written(children.find((child) => child.name === "VariableName"));
  }

  #definition(node: SyntaxNode): Expression {
    const children = childrenOf(node);
    const part = (type: string): SyntaxNode | undefined => children.find((child) => child.name === type);
    if (node.name === "FunctionDefinition") return this.#function(part("ParamList"), this.read(part("Body")));
    const bases = this.#items(childrenOf(part("ArgList"))).map(({ value }) => ({ value, spread: true }));
    const members = childrenOf(part("Body")).map((child): Item => {
      const statement = this.read(child.name === "DecoratedStatement" ? childrenOf(child).at(-1) : child);
      if (statement.type !== "assignment" || statement.target.type !== "name") return { value: statement };
      return { key: text(statement.target.name), value: statement.value };
    });
    return { type: "class", members: [...bases, ...members] };
  }

  #function(list: SyntaxNode | undefined, body: Expression): Expression {
    const parameters = commaSeparated(childrenOf(list)).flatMap((group): Item[] => {
      const [[first, second] = [], [fallback] = []] = splitAt(group, "AssignOp");
      const variable = second ?? first;
      // The class supplies these.
      if (variable?.name !== "VariableName" || /^(?:self|cls)$/.test(this.#written(variable))) return [];
      return [{ value: this.read(variable), spread: second !== undefined, fallback: fallback && this.read(fallback) }];
    });
    const isGetter = /^@[\w.]*property\b/.test(this.#written(list?.parent?.prevSibling ?? undefined));
    return { type: "function", parameters, body, isGetter };
  }
}
