//! Every diagnostic code. Users silence and search for these, so a name never changes.

use crate::Severity;

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $summary:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Code::$variant => $summary,)* }
            }
        }
    };
}

codes! {
    UnreadableFile "unreadable-file" Error "A file is missing, or is not text",
    TooLarge "too-large" Error "A file is over 16 MiB, nests deeper than 128, or its aliases expand too far",
    YamlSyntax "yaml-syntax" Error "The text is not YAML",
    DuplicateKey "duplicate-key" Error "A mapping has one key twice",
    UnquotedTemplate "unquoted-template" Error "A value starts with `{{` and has no quotes",
    NotACapability "not-a-capability" Error "The file has neither `consumes` nor `exposes`",
    UnknownVersion "unknown-version" Warning "The language version is missing or unknown",
    UnknownKey "unknown-key" Warning "A key means nothing where it stands",
    UnknownCondition "unknown-condition" Error "An unknown key reads like a condition or a permission, which would not be kept",
    MissingKey "missing-key" Error "A required key is absent",
    WrongType "wrong-type" Error "A value is of the wrong kind, such as a list where text belongs",
    InvalidValue "invalid-value" Error "A value is not one that its key takes",
    UnknownType "unknown-type" Warning "The `type` of a parameter or output is not a JSON type, and is not checked",
    Unsupported "unsupported" Error "An adapter, upstream, credential or script of a kind that we do not run",
    NoEffect "no-effect" Warning "A known field that does nothing here",
    NotOfficial "not-official" Error "With `--strict`: a form that the official schema forbids",
    UnknownImport "unknown-import" Error "The imported file has no such namespace",
    ImportCycle "import-cycle" Error "Imports lead back to themselves",
    NothingExposed "nothing-exposed" Warning "A capability exposes nothing",
    UnknownOperation "unknown-operation" Error "`call`, `ref`, `forward` or a skill names something that does not exist",
    UnknownConnector "unknown-connector" Error "A `type: sdk` operation has no connector",
    UnknownParameter "unknown-parameter" Warning "A `with` key is no parameter of the operation that is called",
    UnknownInput "unknown-input" Error "A template or `with` reads an input that is not declared",
    UnknownBind "unknown-bind" Error "A template reads a bind that does not exist",
    UndeclaredVariable "undeclared-variable" Warning "A name that no bind declares is read from the environment",
    UnknownStep "unknown-step" Error "A lookup or mapping names no earlier step",
    DuplicateName "duplicate-name" Error "Two tools, steps, inputs or functions of one list share a name",
    AmbiguousOperation "ambiguous-operation" Warning "An upstream defines one operation name twice",
    AmbiguousParameter "ambiguous-parameter" Warning "One name stands for two parameters, or for a step too",
    HeaderAsArgument "header-as-argument" Warning "`rest.header.X` in a tool is an argument that the model sees, and no header",
    UnknownCaller "unknown-caller" Warning "An operation needs claims or a token, and its adapter's guard gives none",
    BadTemplate "bad-template" Error "A `{{…}}` template does not parse",
    ForeignTemplate "foreign-template" Warning "`${…}`, or a bind's name with no braces, is sent as it stands",
    SuspectBody "suspect-body" Warning "A body that is sent as JSON is not JSON around its variables",
    BadJsonPath "bad-jsonpath" Error "A JSONPath does not parse",
    BadCondition "bad-condition" Error "A condition is not CEL, or names a function or an outcome that does not exist",
    CallCycle "call-cycle" Error "Functions call each other in a circle, or deeper than `maxCallDepth`",
    DeepSteps "deep-steps" Warning "Steps nest more than three levels deep",
    BadScript "bad-script" Error "A JavaScript step does not parse",
    BadSchema "bad-schema" Error "A parameter's schema, or a reply's, cannot be used",
    BadDocument "bad-document" Error "A GraphQL document does not parse, or does not fit its schema or its inputs",
    BadStatement "bad-statement" Error "An SQL statement is of a kind that is not run, or has a placeholder that cannot be bound",
    BadConnection "bad-connection" Error "The URL of a database, or one of its properties, cannot be used",
    UnverifiedTls "unverified-tls" Warning "A database beyond loopback has no `sslmode`",
    BadPath "bad-path" Error "A path has a space, an empty segment or an unclosed brace",
    MissingPlaceholder "missing-placeholder" Error "An `in: path` parameter has no placeholder in the path",
    BadBaseUri "bad-base-uri" Error "A `baseUri` or `endpoint` is not an HTTP or HTTPS URL",
    NeedsBaseUri "needs-base-uri" Warning "A `baseUri` is empty, a stand-in, or this server itself",
    RepeatedBasePath "repeated-base-path" Warning "A path repeats the end of `baseUri`; one copy is dropped",
    PlainHttp "plain-http" Warning "A credential travels over plain HTTP beyond loopback",
    ShadowedRoute "shadowed-route" Error "An earlier route of the adapter has the same method and shape",
    MissingLocation "missing-location" Warning "The `location` of a skill or resource does not exist",
    SkillFormat "skill-format" Warning "A skill's name or description breaks the Agent Skills rules",
    WrongHint "wrong-hint" Warning "A tool that writes is marked `readOnly`",
    NotReadOnly "not-read-only" Error "A read-only tool, a resource or a GET route reaches a statement or mutation that writes",
    WrittenSecret "written-secret" Warning "A credential is written into the file",
    ExposedSecret "exposed-secret" Error "A bind would reach a caller or a script",
    MissingSecret "missing-secret" Error "When serving: a bind has no value",
    BadGuard "bad-guard" Error "An adapter's `authentication`, or an `authorization`, is empty, incomplete or misspelt",
    UncheckedRule "unchecked-rule" Error "`authorization` is served over HTTP with no guard that tells callers apart",
    NoCallers "no-callers" Warning "`authorization` on stdio, or a `rateLimit` where callers are not told apart",
    WeakRule "weak-rule" Warning "A `forward` or a condition lets through callers whom a rule is meant to stop",
    UnmetRule "unmet-rule" Warning "None of an adapter's named callers has a scope that a rule demands",
    Unguarded "unguarded-listener" Warning "When serving: a listener beyond loopback has no `authentication`",
    NameClash "name-clash" Warning "Different operations on one port share a name or route, and are renamed",
    PortClash "port-clash" Error "Adapters on one port overlap, and differ in type, mount, address or authentication",
    Fenced "fenced" Error "`--allow-env`, `--allow-host` or `--allow-command` forbids what the file asks for",
    UnmatchedOverlay "unmatched-overlay" Error "An overlay, one of its `operations` or a `--base-uri` glob matches nothing",
    NamespacesUnique "naftiko-namespaces-unique" Error "A namespace is used twice in one file",
    HttpsAuthServer "naftiko-oauth2-https-authserver" Error "An authorization server beyond loopback is not HTTPS",
    ScriptTag "naftiko-no-script-tags-in-markdown" Error "A description holds `<script`",
    EvalCall "naftiko-no-eval-in-markdown" Error "A description holds `eval(`",
    ControlPort "naftiko-control-port-singleton-and-unique" Error "A second control adapter, or one that shares its port",
    ScriptDefaults "naftiko-script-defaults-required" Error "A script has no language or location, and there is no default",
    BaseUriSlash "naftiko-consumes-baseuri-no-trailing-slash" Warning "With `--strict`: `baseUri` ends in a slash",
    RouteSlash "naftiko-rest-resource-path-no-trailing-slash" Warning "With `--strict`: a REST path ends in a slash",
    QueryInPath "naftiko-consumed-resource-no-query-in-path" Warning "With `--strict`: a consumed path holds a query",
    QueryInRoute "naftiko-rest-resource-path-no-query" Warning "A REST path holds a query",
    ExampleAddress "naftiko-address-not-example" Warning "A listen address is under example.com",
    FunctionDescription "naftiko-aggregate-function-description" Warning "A function has no description",
    UpstreamDescription "naftiko-consumes-description" Warning "An upstream has no description",
    ResourceDescription "naftiko-rest-resource-description" Warning "A REST resource has no description",
    Semantics "naftiko-aggregate-semantics-consistency" Warning "Hints or a method contradict a function's semantics",
    StdioAuth "naftiko-mcp-auth-stdio-conflict" Warning "A stdio adapter has `authentication`, which cannot apply",
    HttpsResource "naftiko-oauth2-resource-https" Warning "An OAuth `resource` beyond loopback is not HTTPS",
    ScopesDefined "naftiko-oauth2-scopes-defined" Warning "An OAuth guard demands no scope",
    StepName "naftiko-steps-name-pattern" Warning "A step's name has characters outside `[A-Za-z0-9_-]`",
    ControlAddress "naftiko-control-address-localhost-warning" Warning "The control adapter listens beyond loopback",
}

impl Code {
    /// Whether the line that it is reported at may have a credential, and so must not be quoted.
    pub fn may_be_at_a_secret(self) -> bool {
        matches!(self, Code::WrittenSecret | Code::BadConnection)
    }

    /// Finds a code by name. The official rules also answer without their `naftiko-` prefix.
    pub fn parse(name: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == name || code.name().strip_prefix("naftiko-") == Some(name))
    }
}
