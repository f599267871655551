package workbenches

// The types here are what the embedded engine tells the web pages of its own process. No route serves them.

// KeyRun is a run that was started with a key, and so has no thread.
type KeyRun struct {
	Run
	RepoID  int64        // on GitHub; 0 if the App did not serve its repository
	Key     string       // its name
	Base    string       // the commit that it checked out; not in lists
	Outcome *OutcomeData // nil unless it has ended and kept one
}

// KeyRunFilter picks among such runs. Apart from RepoIDs, an empty field picks all.
type KeyRunFilter struct {
	RepoIDs   []int64
	Workbench string
	Statuses  []Status
	Before    string // a run's ID
	Limit     int
}

// Pool is the workers and the unfinished runs of some repositories.
type Pool struct {
	Workers []Worker // that have one of those runs, or may be given one
	Held    []Run    // whose Worker has them
	Queued  []Run    // in turn; the first [MaxExplained] have their Queue, unless a worker is about to take them
}

// MaxExplained bounds the runs of a [Pool] for which the engine works out why they wait.
const MaxExplained = 50
