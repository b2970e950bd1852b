"""The English word classes that stand in for a part-of-speech tagger."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What people ask a coding agent to do.
ACTIONS = words("""
    adapt add address adjust align allow analyse analyze answer append apply archive assess audit
    automate avoid benchmark brainstorm bring build bump cache calculate call cancel center change
    check choose clarify clean clear clone close combine comment commit compare compile complete
    compute configure confirm connect consolidate convert copy correct count create customize debug
    decide decouple decrease define delete deploy deprecate describe design detect determine develop
    deduplicate dockerize diagnose disable display document downgrade download draft draw drop edit
    embed enable enforce enhance ensure estimate evaluate execute expand explain explore export
    expose extend extract fetch figure fill filter find finish fix focus format generate get give
    group guide handle harden hide highlight identify ignore implement import improve include
    increase initialize insert install integrate introduce investigate keep launch limit link lint
    list load locate log lower maintain make map match measure merge migrate mock modernize modify
    monitor move normalize optimise optimize organise organize outline parse patch perform pin plan
    plot polish populate port prepare prevent print process profile propose provide publish pull
    push put raise re-run rebase rebuild recommend recover recreate redesign redo reduce refactor
    refine refresh regenerate release remove rename render reorder reorganize repair replace report
    reproduce rerun research reset resize resolve restart restore restrict restructure retry return
    reuse revert revise rework rewrite roll run save scaffold secure send separate set setup show
    simplify skip solve sort speed split squash standardize start stop store streamline strip style
    suggest summarise summarize support swap switch sync tell test tidy trace track transform
    translate trim troubleshoot tune turn tweak undo unify uninstall update upgrade upload use
    validate verify visualize wire wrap write
""")
# Steps on the way to a request rather than the request itself.
LOOKING = words("""
    browse dig examine gather inspect learn look open read retrieve review scan search study
    understand view walk
""")
VERBS = ACTIONS | LOOKING
PARTICLES = words("up out down off back")

PEOPLE = words("i we you u me us i'm im i'd i'll i've we're we'll we'd we've you're you'll you've")
ASKING = words("""
    please pls plz kindly can could would will shall should must want wanna need needs like let
    let's lets help going gonna gotta try trying i'll we'll how possible way time task goal job
""")
SEQUELS = words("and then so but also now")
GREETINGS = words("""
    hi hello hey hiya yo morning afternoon evening thanks thank thx ty cheers ok okay alright sure
    yes yeah yep no nope great good nice cool perfect awesome excellent sorry hmm oh well wow claude
    codex gemini qwen lgtm wait btw anyway oops um
""")
FILLERS = words("""
    just really very quite actually basically simply maybe perhaps probably possibly somehow still
    already also currently again now quickly quick briefly carefully properly thoroughly correctly
    please pls plz kindly even ever always pretty rather bit little kinda etc accordingly lol huh
    indeed temporarily perfectly well cleanly everywhere only tho though here there today anymore
    too immediately completely totally exactly directly finally apparently suddenly especially
    mainly mostly obviously literally honestly hopefully slightly sometimes definitely rn asap
    comprehensive whole entire overall
""")
# Everything that can stand between the start of a clause and the verb of a request.
LEAD_IN = (
    PEOPLE
    | ASKING
    | SEQUELS
    | GREETINGS
    | FILLERS
    | words("to do am are is it be able have go ahead think guess wondering was if mind love best")
    | words("first next")
)

ARTICLES = words("a an the teh my our your its their his her some any these those this")
PRONOUNS = PEOPLE | words("""
    it it's they them they're he she that's there's what's something anything everything nothing
    someone anyone everyone itself myself yourself ones
""")
PREPOSITIONS = words("""
    about above across after against along among around as at before behind below between beyond by
    despite during except for from in inside into like near of on onto outside over per regarding
    through throughout to toward towards under upon using versus via vs with within without
""")
CONJUNCTIONS = words("and or & plus + nor")
# Each wants a complement, so none can end a title.
CONNECTIVES = words("""
    able according based called compared due each every instead more most much named not other
    related same similar such all both either than less no own
""")
AUXILIARIES = words("""
    am is are was were be been being has have had do does did can could will would shall should may
    might must isn't aren't wasn't weren't hasn't haven't don't doesn't didn't can't cannot couldn't
    won't wouldn't shouldn't isnt arent dont doesnt didnt cant wont seems seem keeps gets got needs
    need looks appears becomes
""")
# Verb forms that tell a statement from a command: "Build fails on Windows".
FINITE_VERBS = words("""
    fails failed crashes crashed hangs freezes breaks broke works worked throws returns shows gives
    takes says causes uses contains happens occurs stops stopped disappears
""")
LIGHT_MODIFIERS = words("""
    new simple small basic short current existing actual proper good nice full specific single main
    detailed necessary relevant two three few several multiple various additional another
""")
PARTICIPLES = words("built done found given made seen sent shown taken written")
QUESTION_WORDS = words("how what why where which when who whether if")
SUBORDINATORS = QUESTION_WORDS | words(
    "that because cause coz since so but while until unless although then once whose however"
)
FUNCTION_WORDS = (
    ARTICLES | PRONOUNS | PREPOSITIONS | CONJUNCTIONS | CONNECTIVES | AUXILIARIES | SUBORDINATORS
)

FAULTS = words("bug bugs error errors exception issue issues problem problems failure crash leak")
FAULTY = words("broken wrong incorrect slow missing failing flaky blank empty stuck")
TROUBLE = (
    FAULTS
    | FAULTY
    | words("""
    fail fails failed crashes crashed crashing breaks broke hangs freezes leaks throws off not isn't
    aren't doesn't don't can't cannot won't isnt doesnt cant wont
""")
)
# These fit any session, so they name none.
GENERIC = words("""
    function method present thing things stuff code codebase file files folder project repo
    repository app one two issue issues problem problems error errors bug bugs question questions
    change changes following above below current existing new old relevant necessary specific state
    status context idea ideas work works working way step steps part look lot sense sure continue
    proceed done fine right wrong next first broken happening mean means information details
    knowledge structure implementation content contents understanding request message output result
    results last time case rest know go do
""")
VAGUE = FUNCTION_WORDS | LEAD_IN | VERBS | FINITE_VERBS | PARTICLES | GENERIC
# What goes with any piece of work. Asking for these does not change the topic.
CHORES = words("""
    test tests unit docs documentation docstring docstrings comment comments type types example
    examples branch pr changelog readme linter shorter simpler better faster cleaner detail edge
    cases passes pass fails failing coverage summary logging
""")
