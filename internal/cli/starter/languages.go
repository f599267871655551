package starter

// languages are the kinds of project that a config is written for.
//
// Where setup builds the code, it does so only to fill caches, and goes on after a failure. Otherwise a broken
// default branch would stop every run, even the one that is to mend it.
var languages = []struct {
	name         string
	manifests    []string
	installsInto string // a folder of the checkout, which git must ignore
	add          func(*draft) error
}{
	{"Go", []string{"go.mod", "go.work"}, "", (*draft).addGo},
	{"Node", []string{"package.json"}, "node_modules/", (*draft).addNode},
	{"Python", []string{"pyproject.toml", "setup.py", "requirements.txt"}, "", (*draft).addPython},
	{"Rust", []string{"Cargo.toml"}, "target/", (*draft).addRust},
	{"Maven", []string{"pom.xml"}, "target/", (*draft).addMaven},
}

func (d *draft) addGo() error {
	packages := "./..."
	if d.has("go.work") {
		packages = "$(go list -m -f '{{.Dir}}/...')"
	}
	if !d.has("vendor/modules.txt") {
		d.setup = append(d.setup, "go mod download")
	}
	d.setup = append(d.setup, "go vet "+packages+" || true", "go build -o /dev/null "+packages+" || true")
	d.verify = append(d.verify, "go vet "+packages, "go test "+packages)
	return nil
}

func (d *draft) addRust() error {
	locked := ""
	if d.has("Cargo.lock") {
		locked = " --locked"
	}
	d.setup = append(d.setup, "cargo fetch"+locked, "cargo test --workspace --no-run || true")
	d.verify = append(d.verify, "cargo test --workspace"+locked)
	return nil
}

// mavenProxy is needed because Maven does not read HTTPS_PROXY.
const mavenProxy = `mkdir -p ~/.m2; [ -z "$HTTPS_PROXY" ] || echo "<settings><proxies><proxy><protocol>https</protocol>` +
	`<host>127.0.0.1</host><port>${HTTPS_PROXY##*:}</port></proxy></proxies></settings>" >~/.m2/settings.xml`

// addMaven runs the tests in setup, because Maven fetches some of its plug-ins only then.
func (d *draft) addMaven() error {
	mvn := "mvn"
	if d.has("mvnw") {
		mvn = "sh mvnw"
	}
	d.setup = append(d.setup, mavenProxy, mvn+" --batch-mode dependency:go-offline", mvn+" --batch-mode --fail-never verify")
	d.verify = append(d.verify, mvn+" --batch-mode --offline verify")
	return nil
}
