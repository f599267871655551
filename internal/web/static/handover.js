// Before the page has loaded, so that the back button skips it.
document.getElementById("handover").submit();
