// Package pages serves the pages that a person passes through in a browser: creating the App from
// a manifest, installing it, and signing in with OAuth. Threads and commits have plain pages too, so that links lead somewhere.
//
// There are no passwords: a person types any login into a form. The page then redirects with a
// one-time code, which the App's server exchanges for the App's credentials or the person's token.
package pages
