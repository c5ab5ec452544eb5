import type { SyntaxNode } from "@lezer/common";
import { parser } from "@lezer/javascript";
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

const typescript = parser.configure({ dialect: "ts jsx" });
const PARAMETER_MODIFIER = /^(?:Privacy|readonly|Optional|Decorator)$/;

/** Reduces JavaScript or TypeScript to expressions. After a syntax error it reads on, since documents show fragments. */
export const parseJavaScript = (source: string): Expression =>
  new JavaScriptReader(source).read(parseTree(typescript, source));

class JavaScriptReader {
  readonly #source: string;

  constructor(source: string) {
    this.#source = source;
  }

  read(node: SyntaxNode | undefined): Expression {
    if (!node) return NOTHING;
    const children = childrenOf(node);
    const [first, second, third] = children;
    switch (node.name) {
      case "VariableName":
      case "VariableDefinition":
      case "this":
        return name(unescaped(this.#written(node)));
      case "PropertyName":
      case "PropertyDefinition":
      case "PrivatePropertyName":
      case "PrivatePropertyDefinition":
      case "Number":
      case "BooleanLiteral":
        return text(unescaped(this.#written(node)));
      case "String":
      case "TemplateString":
        return this.#string(node, children);
      case "TaggedTemplateExpression":
        return call(this.read(first), [{ value: this.read(second) }], node);
      case "MemberExpression":
        return member(this.read(first), this.read(children.at(-1)));
      case "CallExpression":
        return call(this.read(first), this.#items(childrenOf(children.at(-1))), node);
      case "NewExpression":
        return call(this.read(second), this.#items(childrenOf(third)), node);
      case "DynamicImport":
        return builtInCall("import", [this.read(second)], node);
      case "BinaryExpression":
        if (second?.name === "as" || second?.name === "satisfies") return this.read(first);
        return operation(this.#written(second), [this.read(first), this.read(third)]);
      case "PostfixExpression":
        return second?.name === "LogicOp" ? this.read(first) : assignment(this.read(first), NOTHING, false);
      case "UnaryExpression":
        return second?.name === "Number" ? text(this.#written(node)) : sequence([this.read(second), NOTHING]);
      case "ConditionalExpression":
        return sequence([this.read(first), choice([this.read(third), this.read(children.at(-1))])]);
      case "ArrayExpression":
      case "ArrayPattern":
        return collection(this.#items(children));
      case "ObjectExpression":
      case "ObjectPattern":
        return collection(commaSeparated(children).map(([property]) => this.#property(childrenOf(property))));
      case "AssignmentExpression": {
        const operator = this.#written(second).slice(0, -1);
        const value = operator ? operation(operator, [this.read(first), this.read(third)]) : this.read(third);
        return assignment(this.read(first), value, false);
      }
      case "VariableDeclaration":
        return sequence(
          this.#items(children.slice(1)).map(({ value, fallback }) => assignment(value, fallback ?? NOTHING)),
        );
      case "ImportDeclaration":
        return this.#import(node, children);
      case "ForStatement":
      case "WhileStatement":
        return this.#loop(node, children);
      case "IfStatement":
      case "TryStatement":
      case "SwitchBody":
        return choice(this.#each(children));
      case "ArrowFunction":
      case "FunctionExpression":
        return this.#function(children);
      case "ClassExpression":
        return this.#class(children);
      case "FunctionDeclaration":
      case "ClassDeclaration": {
        const declared = this.read(children.find((child) => child.name === "VariableDefinition"));
        return assignment(
          declared,
          node.name === "ClassDeclaration" ? this.#class(children) : this.#function(children),
        );
      }
      case "ReturnStatement":
        return { type: "return", value: this.read(second) };
      case "ThrowStatement":
        return builtInCall("print", [this.read(second)], node);
      default: {
        // A function can be called above its declaration.
        const isHoisted = (child: SyntaxNode): boolean =>
          (child.name === "ExportDeclaration" ? child.lastChild : child)?.name === "FunctionDeclaration";
        return sequence(this.#each([...children.filter(isHoisted), ...children.filter((child) => !isHoisted(child))]));
      }
    }
  }

  #written(node: SyntaxNode | undefined): string {
    return node ? this.#source.slice(node.from, node.to) : "";
  }

  #each(nodes: Nodes): Expression[] {
    return nodes.map((node) => this.read(node));
  }

  #string({ from, to }: SyntaxNode, children: Nodes): Expression {
    return template(
      { from: from + 1, to: to - 1 },
      children.filter((child) => child.name === "Interpolation"),
      (start, end) => unescaped(this.#source.slice(start, end)),
      (hole) => this.read(childrenOf(hole)[1]),
    );
  }

  #items(nodes: Nodes): Item[] {
    return commaSeparated(nodes.filter((node) => !PARAMETER_MODIFIER.test(node.name))).map((group) => {
      const [target = [], [fallback] = []] = splitAt(group, "Equals");
      const spread = target[0]?.name === "Spread";
      return { value: this.read(target.at(-1)), spread, fallback: fallback && this.read(fallback) };
    });
  }

  /** A member of an object, of an object pattern or of a class. */
  #property(nodes: Nodes): Item {
    const parameters = nodes.findIndex((node) => node.name === "ParamList");
    if (parameters > 0) return { key: this.read(nodes[parameters - 1]), value: this.#function(nodes) };
    if (nodes[0]?.name === "Spread") return { value: this.read(nodes[1]), spread: true };
    const [written = [], [initial] = []] = splitAt(nodes, "Equals");
    const [keys = [], [value] = []] = splitAt(written, ":");
    const fallback = initial && this.read(initial);
    if (value) return { key: this.read(keys.at(-1)), value: this.read(value), fallback };
    const shorthand = this.#written(keys.at(-1));
    return { key: text(shorthand), value: name(shorthand), fallback };
  }

  #function(children: Nodes): Expression {
    const parameters = this.#items(childrenOf(children.find((child) => child.name === "ParamList")));
    const last = children.at(-1);
    const body = this.read(last);
    const isGetter = children.some((child) => child.name === "get");
    return {
      type: "function",
      parameters,
      isGetter,
      body: last?.name === "Block" ? body : { type: "return", value: body },
    };
  }

  #class(children: Nodes): Expression {
    const [, [base] = []] = splitAt(children, "extends");
    const members = childrenOf(children.at(-1)).map((declaration): Item => {
      if (declaration.name === "StaticBlock") return { value: this.read(declaration) };
      const { key, value, fallback = NOTHING } = this.#property(childrenOf(declaration));
      return { key, value: value.type === "function" ? value : fallback };
    });
    return { type: "class", members: [{ value: this.read(base), spread: true }, ...members] };
  }

  #loop(node: SyntaxNode, children: Nodes): Expression {
    const header = children.find((child) => /^For(?:In|Of)Spec$/.test(child.name));
    if (!header) return whileLoop(this.#each(children), this.#written(node), node);
    const [target, word, source] = childrenOf(header).slice(-3);
    const over = word?.name === "in" ? builtInCall("Object.keys", [this.read(source)], header) : this.read(source);
    return { type: "loop", target: this.read(target), over, body: this.read(children.at(-1)) };
  }

  #import(node: SyntaxNode, children: Nodes): Expression {
    const specifier = children.find((child) => child.name === "String");
    if (!specifier) return NOTHING;
    const module = builtInCall("import", [this.read(specifier)], node);
    const bindings = children.flatMap((child) => {
      if (child.name === "VariableDefinition") return [assignment(this.read(child), module)];
      return commaSeparated(child.name === "ImportGroup" ? childrenOf(child) : []).map((group) =>
        assignment(this.read(group.at(-1)), member(module, text(this.#written(group.at(-3) ?? group.at(-1))))),
      );
    });
    return sequence([module, ...bindings]);
  }
}
